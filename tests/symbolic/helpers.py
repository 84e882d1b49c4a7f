import numpy as np

from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import Yardstick
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.codec import encode
from varimp_tui.symbolic.genomes import genomes_of
from varimp_tui.symbolic.stage import run as run_symbolic
from varimp_tui.syntax.parser import parse


def table(law, rows=200, inputs=4, noise=0.0, low=1.0, high=3.0, seed=0):
    random = np.random.default_rng(seed)
    blank = Dataset.of(random.uniform(low, high, (rows, inputs)), np.zeros(rows))
    y = evaluate(parse(law), blank.x, blank.inputs)
    return Dataset.of(blank.x, y + noise * random.normal(size=rows))


def search(data, **given):
    return run_symbolic(data, make_settings({"cascades": 1, "folds": 2, "evolutions": 2} | given), SerialWork(data))


def prepared(data, *formulas, **given):
    """A breeder, a sample of all rows, and the formulas as unfitted genomes."""
    breeder = Breeder(data, make_settings(given))
    genomes = genomes_of(encode(parse(text), breeder.features) for text in formulas)
    return breeder, breeder.features.sample(np.arange(data.rows)), genomes


def error_of(tree, data):
    return np.mean((data.y - evaluate(tree, data.x, data.inputs)) ** 2) / data.y.var()


def model_of(tree, data):
    return Yardstick.of(tree, data, "squared").model(tree)
