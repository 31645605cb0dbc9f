"""LOWESS refuses input that it cannot smooth. Its numbers are tested against R's in steps/test_against_r.py."""

import numpy as np
import pytest

import voomkit as vk


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"iterations": -1}, "iterations"),
        ({"weights": [1, 1, 1, 1, 9]}, "same length"),
        ({"weights": [1, np.nan, 1, 1]}, "no missing"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(vk.InputError, match=message):
        vk.lowess([1, 2, 3, 4], [1, 2, 3, 5], **options)
