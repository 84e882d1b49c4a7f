import numpy as np
import pytest
from scipy.linalg import block_diag, toeplitz
from scipy.signal import lfilter

from varimp_tui.core.autoregression import Autoregression, depths_in, fast_length


def test_the_filter_whitens_every_segment_from_its_first_row():
    response = lfilter([1], [1, -0.9, 0.3], np.eye(400)[0])
    covariances = np.correlate(response, response, "full")[399:]
    noise = Autoregression(np.array([0.9, -0.3]), depths_in(np.repeat([0, 1, 2], [7, 1, 4])))
    covariance = block_diag(*(toeplitz(covariances[:size]) for size in (7, 1, 4)))
    assert noise.whiten(noise.whiten(covariance).T) == pytest.approx(np.eye(12), abs=1e-9)


def test_the_weights_are_found_within_segments_and_without_the_unknown_rows():
    errors = lfilter([1], [1, -0.6, 0.3], np.random.default_rng(0).normal(size=(40, 200))).ravel()
    errors[(unknown := np.arange(8000) // 50 % 5 == 0)] = 100
    found = Autoregression.of(errors, np.arange(8000) % 200, ~unknown)
    assert np.pad(found.weights, (0, 1))[:3] == pytest.approx([0.6, -0.3, 0], abs=0.04)


def test_a_fast_length_has_only_small_factors_and_little_to_spare():
    for least in [*range(1, 300), 4999, 100_003]:
        assert least <= fast_length(least) <= 1.25 * least
        assert 2**20 * 9 * 25 % fast_length(least) == 0
