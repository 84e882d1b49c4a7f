import numpy as np
import pytest

from tests.symbolic.helpers import error_of, prepared, search, table
from varimp_tui.symbolic.clearing import cleared
from varimp_tui.symbolic.codec import decode
from varimp_tui.symbolic.genomes import Node, genomes_of, joined, root_of, sum_of, term, values_of
from varimp_tui.symbolic.groups import grouping_of
from varimp_tui.symbolic.kernels.layout import FITTED, FIXED, SIN
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import size, variables


def grouped(law, formula=None):
    breeder, sample, (genome,) = prepared(table(law, inputs=5), formula or law)
    breeder.fit(genome, sample)
    return breeder, sample, grouping_of(genome, sample, breeder.bench)


def inputs_of(grouping, breeder):
    trees = (decode(sum_of(term(*group.factors)), breeder.features) for group in grouping.groups)
    return sorted(" ".join(sorted(variables(tree))) for tree in trees)


@pytest.mark.parametrize(
    ("law", "groups"),
    [
        ("x1*tanh(x2/x3)", ["x2 x3"]),
        ("x1**2*sin((x2 - x3)*x4)", ["x2 x3 x4"]),
        ("x1*x2*(1 - exp(-x3*sqrt(x4)/x2))", ["x2 x3 x4"]),
        ("x1*sin(x2**2 + x3**2)", ["x2 x3"]),
        ("x1*(cos(x2*x3) + exp(x4))", ["x2 x3", "x4"]),
    ],
)
def test_the_slopes_of_a_law_show_its_groups(law, groups):
    breeder, _, grouping = grouped(law)
    assert inputs_of(grouping, breeder) == groups


def test_an_approximation_shows_the_groups_of_the_law():
    breeder, _, grouping = grouped("x1*tanh(x2/x3)", "x1*(1.1 - 1.2*exp(-1.5*x2**1.1/x3**0.9))")
    assert inputs_of(grouping, breeder) == ["x2 x3"]


def test_a_formula_without_a_symmetry_has_no_groups():
    assert grouped("sin(3*x1) + exp(x2)")[2] is None


def test_a_formula_of_the_groups_is_the_same_when_it_is_spelled_out():
    breeder, sample, grouping = grouped("x1**2*(sin((x2 - x3)*x4) + exp(x5))")
    wave = Node(SIN, 2.0, FIXED, [term(Node(0, 1.0), weight=0.7), term(weight=0.2)])
    root = sum_of(term(wave, Node(1, 1.3, FITTED), weight=2.0), term(Node(0, 2.0)), intercept=0.5)
    of_groups, of_inputs = genomes_of([root, grouping.undone(root)])
    expected = values_of(of_groups, grouping.view(sample), breeder.bench) * grouping.scale_values
    np.testing.assert_allclose(values_of(of_inputs, sample, breeder.bench), expected)


def test_a_law_of_one_group_in_six_inputs_is_found():
    law = "x1*x2*(x3 - x4)*(1 - exp(-x5*x6/(x1*x2)))"
    data = table(law, rows=400, inputs=6)
    found = parse(search(data, cascades=8).findings.symbolic.chosen.formula)
    assert error_of(found, table(law, inputs=6, low=0.5, high=6, seed=1)) < 1e-18
    assert size(found) <= size(parse(law)) + 2


@pytest.mark.parametrize(
    ("clumsy", "plain"),
    [
        ("x1/(x2**2*((x3/x2)**2 + 1))", "x1/(x3**2 + x2**2)"),
        ("x1*sin(x2*(x3/x2 + 1))", "x1*sin(x3 + x2)"),
        ("x1*(x3/x2 + 1)", "x1*(x3/x2 + 1)"),
    ],
)
def test_a_divisor_that_also_stands_beside_its_bracket_is_cleared(clumsy, plain):
    breeder, sample, (genome, shortest) = prepared(table(plain), clumsy, plain)
    (given,), (expected,) = (breeder.refitted(joined(each[None]), sample) for each in (genome, shortest))
    (found,) = breeder.refitted(genomes_of([cleared(root_of(given))]), sample)
    assert found["error"] < 1e-20
    assert found["size"] == expected["size"]
