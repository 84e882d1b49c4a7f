import numpy as np
import pytest

from tests.symbolic.helpers import error_of, prepared, table
from varimp_tui.core.jit import fused_kernel
from varimp_tui.core.settings.symbolic import OPERATOR_NAMES
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import Yardstick
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.symbolic.breeder import Manner
from varimp_tui.symbolic.codec import decode
from varimp_tui.symbolic.genomes import Node, genomes_of, packed, root_of, sum_of, term, unpacked, values_of
from varimp_tui.symbolic.kernels.layout import COLUMN, EXACT, FITTED, FIXED, FUNCTIONS, Sample, new_bench
from varimp_tui.symbolic.kernels.least_squares import cross_validate
from varimp_tui.symbolic.kernels.poles import shows_a_pole
from varimp_tui.symbolic.polish import polished, written
from varimp_tui.syntax.operators import CALENDAR, OPERATORS
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Variable, apply, size

EDGES = [0.0, 5e-324, 1e-310, 1e-200, 1e-9, 0.0199, 0.5, 1.0, 1.0000001, np.pi, 20.0, 709.7, 710.0, 745.0, 746.0, 9e5]
HUGE = [1e7, 1e18, 1e308, np.inf, np.nan]


def compiled(factor, x):
    with np.errstate(all="ignore"):
        sample = Sample(x[None].copy(), np.log(x)[None].copy(), x, x, np.zeros(1, dtype=COLUMN))
    return values_of(genomes_of([sum_of(term(factor))])[0], sample, new_bench())


def awkward_values():
    random = np.random.default_rng(0)
    sizes = np.concatenate([EDGES, 10 ** random.uniform(-8, 3, 1000), HUGE])
    return np.concatenate([sizes, -sizes])


def test_every_operator_can_be_chosen():
    assert set(OPERATOR_NAMES) - {"logistic"} == OPERATORS.keys() - CALENDAR


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_agree_with_numpy_on_edge_values(name):
    x = awkward_values()
    with np.errstate(all="ignore"):
        expected = OPERATORS[name].function(x)
    found = compiled(Node(FUNCTIONS[name], 1.0, FIXED, [term(Node(0, 1.0))]), x)
    np.testing.assert_allclose(found, expected, rtol=2e-14, atol=1e-322)


@pytest.mark.parametrize("exponent", [1.0, 2.0, 3.0, -1.0, -2.0, 0.5, -0.5, 1.5, 0.37, -1.2])
def test_powers_agree_with_numpy(exponent):
    x = awkward_values()
    # C's pow gives a fractional power of minus infinity a value, where sqrt does not.
    x = x[(x != -np.inf) & ((np.abs(x) > 1e-308) | (x == 0)) & ~((x == 0) & np.signbit(x))]
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(compiled(Node(0, exponent), x), x**exponent, rtol=1e-12, atol=1e-300)


@pytest.mark.parametrize("name", [name for name in OPERATOR_NAMES if name not in ("min", "max", "logistic")])
def test_every_operator_survives_encoding_and_decoding(name):
    data = table("x1", low=0.1, high=0.9)
    tree = apply(name, *[Variable("x1"), Variable("x2")][: OPERATORS[name].arity])
    breeder, sample, genomes = prepared(data, to_text(tree))
    expected = evaluate(tree, data.x, data.inputs)
    np.testing.assert_allclose(values_of(genomes[0], sample, breeder.bench), expected, rtol=1e-13)
    decoded = decode(root_of(genomes[0]), breeder.features)
    np.testing.assert_allclose(evaluate(decoded, data.x, data.inputs), expected, rtol=1e-13)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_fit_finds_constants_inside_every_function(name):
    """It converges to rounding in so few passes only if the derivatives are right."""
    data = table(f"3*x2**1.3*{name}(0.3*x1 - 0.2*x3 + 0.45) + 2", low=1.0, high=2.0)
    breeder, sample, genomes = prepared(data, f"x2**1.2*{name}(0.28*x1 - 0.19*x3 + 0.47)")
    breeder.fit(genomes[0], sample, True)
    assert genomes[0]["error"] <= EXACT


def test_linear_fit_and_leave_one_out_match_their_plain_twins():
    data = table("2*x1 - x2*x3 + 5", rows=300, noise=0.5)
    breeder, sample, (genome,) = prepared(data, "x1 + x2*x3")
    design = np.column_stack([data.x[:, 0], data.x[:, 1] * data.x[:, 2], np.ones(300)])
    residuals = data.y - design @ np.linalg.lstsq(design, data.y)[0]
    left_out = [
        data.y[row] - design[row] @ np.linalg.lstsq(np.delete(design, row, 0), np.delete(data.y, row))[0]
        for row in range(300)
    ]
    breeder.fit(genome, sample, True)
    assert genome["error"] == pytest.approx(residuals.var() / data.y.var())
    loss = genome["loss"]
    fused_kernel(cross_validate.py_func)(genome, sample, breeder.bench)
    assert genome["loss"] / loss == pytest.approx(np.sum(np.square(left_out)) / np.sum(residuals**2))


def test_a_term_that_underflows_claims_no_fit():
    breeder, sample, genomes = prepared(table("x1 + x2"), *(f"exp(-{rate}*x1)" for rate in range(330, 380, 2)))
    assert (breeder.refitted(genomes, sample)["error"] > 0.3).all()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1/(x1 - 2)", True),
        ("1/(x1 - x2)**2", True),
        ("((x1 - 2)**2)**-1.3", True),
        ("((x1 - 2)**2 + 1)**-1.3", False),
        ("tan(x1)", True),
        ("log(x1 + x2 - 2.1)", True),
        ("1/sin(x1*x2)", True),
        ("1/(x1 - 0.9)", False),
        ("1/(x1**2 - 2*x1 + 1.5)", False),
        ("1/sin(x1)", False),
        ("tan(0.4*x1)", False),
    ],
)
def test_a_pole_is_a_change_of_sign_in_a_denominator(formula, expected):
    breeder, _, genomes = prepared(table("x1"), formula)
    assert shows_a_pole(genomes[0], breeder.features.witnesses(), breeder.bench) == expected


@pytest.mark.parametrize(
    ("clumsy", "neat"),
    [
        ("x1*x2*x1/x2*exp(x3 - x3)", "x1**2"),
        ("exp(x1)*exp(x2 + 1)/exp(1)", "exp(x1 + x2)"),
        ("sqrt(x1**2*(x2 + x3))", "x1*sqrt(x2 + x3)"),
        ("exp(x1 - log(x2))", "exp(x1)/x2"),
        ("2*sin(x1 + 10.995574287564276)", "-2*cos(x1)"),
        ("x2/(4*x1 + 8)*4", "x2/(x1 + 2)"),
    ],
)
def test_tidying_keeps_the_values_and_shortens(clumsy, neat):
    breeder, sample, genomes = prepared(data := table(clumsy), clumsy)
    front = breeder.refitted(genomes, sample)
    assert front[-1]["size"] == size(parse(neat))
    tree = written(front[-1], breeder)
    assert to_text(polished(tree, Yardstick.of(tree, data, "squared"), breeder, 1000, 5)) == neat


def test_every_bred_genome_has_the_error_and_size_of_its_formula():
    data = table("x1*sin(x2) + 1/(x3 + x4**2)", noise=0.05, low=-1.0)
    data = Dataset.of(data.x, np.clip(data.y, -5, 5))
    breeder, sample, none = prepared(data, operators="all")
    for seed in range(5):
        brood = breeder.breed(none, sample, 2e7, np.ones(4), Manner(40, 0.01, 0.4, True), np.random.default_rng(seed))
        assert len(brood.population) > 30
        for genome in unpacked(packed(brood.population, "all"), "all"):
            tree = decode(root_of(genome), breeder.features)
            assert error_of(tree, data) == pytest.approx(genome["error"], rel=1e-3)
            assert abs(size(tree) - genome["size"]) <= 2


def test_the_cost_of_the_numbers_is_the_determinant_of_their_information():
    data = table("3*exp(-0.7*x1) + 0.5*x2 + 2", rows=150, noise=0.01)
    breeder, sample, (fitted, blank) = prepared(data, *["3*exp(-0.7*x1) + 0.5*x2 + 2"] * 2)
    breeder.fit(fitted, sample, True)
    a, rate, b = fitted["value"][np.flatnonzero(fitted["state"] == FITTED)]
    decay = np.exp(rate * data.x[:, 0])
    slopes = np.column_stack(
        [a * decay, rate * a * decay * data.x[:, 0], b * data.x[:, 1], np.full(150, fitted["value"][0])]
    )
    variance = fitted["error"] * data.y.var() * 150 / (150 - 4)
    digits = np.linalg.slogdet(slopes.T @ slopes / variance / (2 * np.pi))[1] / 2
    # With a hundred times the noise's variance, each of four numbers needs one digit less.
    louder = sample._replace(y=sample.y + 9 * (sample.y - values_of(fitted, sample, breeder.bench)))
    breeder.fit(blank, louder, True)
    assert fitted["cost"] - blank["cost"] == pytest.approx(4 * np.log(10), abs=0.5)
    # Four fitted weights, an exponential, two of the four columns, and three exponents of 1.
    assert fitted["cost"] - digits == pytest.approx(4 * 3.8 + 3.0 + 2 * (0.7 + np.log(4)) + 3 * 0.7, abs=0.1)


def test_a_wave_pays_for_the_digits_of_its_frequency():
    def cost(frequency):
        law = f"x1 + 0.2*sin({frequency}*x2)"
        breeder, sample, (genome,) = prepared(table(law, noise=0.05), law)
        breeder.fit(genome, sample, False)
        return genome["cost"]

    assert cost(519.34) - cost(5.1934) == pytest.approx(np.log(100), abs=0.5)
