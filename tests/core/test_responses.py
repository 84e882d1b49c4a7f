import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from varimp_tui.core.responses import Classes


@given(seed=st.integers(0, 2**32), classes=st.integers(2, 5))
def test_scores_of_classes_are_scikit_learns(seed, classes):
    random = np.random.default_rng(seed)
    y, weights = random.permutation(60) % classes, random.uniform(0.1, 3, 60)
    # Few different rows, so that the areas have ties to count.
    predicted = random.dirichlet(np.ones(classes), 12)[random.integers(12, size=60)]
    found = Classes(y, weights, tuple("abcde"[:classes])).accuracy(predicted, in_detail=True)
    areas = [metrics.roc_auc_score(y == label, predicted[:, label], sample_weight=weights) for label in range(classes)]
    assert found.auc == pytest.approx(np.mean(areas))
    assert found.log_loss == pytest.approx(metrics.log_loss(y, predicted, sample_weight=weights))
    assert found.accuracy == pytest.approx(metrics.accuracy_score(y, predicted.argmax(axis=1), sample_weight=weights))
    confusion = metrics.confusion_matrix(y, predicted.argmax(axis=1), sample_weight=weights)
    assert found.confusion == pytest.approx(confusion, abs=1e-5)
    assert min(each.rows for each in found.calibration) >= 10


def test_honest_probabilities_lie_on_the_diagonal():
    random = np.random.default_rng(0)
    chances = random.random(20_000)
    response = Classes((random.random(20_000) < chances) * 1.0, None, ("no", "yes"))
    bins = response.accuracy(np.column_stack([1 - chances, chances]), in_detail=True).calibration
    assert [each.observed for each in bins] == pytest.approx(np.arange(0.05, 1, 0.1), abs=0.03)


def test_a_tie_goes_to_the_commoner_class_and_no_prediction_to_none():
    response = Classes(np.array([0.0, 1, 1]), None, ("a", "b"))
    assert response.likeliest(np.array([[0.5, 0.5], [0.6, 0.4], [np.nan, np.nan]])).tolist() == ["b", "a", None]
