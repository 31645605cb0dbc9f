"""Simulated studies with a known truth. The first 100 genes change."""

import numpy as np
import pandas as pd
import pytest

import voomkit as vk


def simulate(samples, log2_changes):
    rng = np.random.default_rng(0)
    log_means = rng.normal(8, 1.5, (1000, 1)) + rng.normal(0, 0.25, (1000, len(samples)))
    log_means[:100] += log2_changes
    genes = [f"gene{k}" for k in range(1000)]
    return vk.Counts(pd.DataFrame(rng.poisson(2**log_means), genes, samples.index), samples)


@pytest.fixture(scope="session")
def cohort():
    """The changed genes are fourfold higher in the level "1" of `has disease`."""
    samples = pd.DataFrame(
        {"has disease": [0, 1] * 6, "site": ["north"] * 6 + ["south"] * 6}, [f"p{k}" for k in range(12)]
    )
    return simulate(samples, 2.0 * samples["has disease"].to_numpy())


@pytest.fixture(scope="session")
def course():
    """The changed genes peak on day 2.5, and are higher in one batch. Samples are not in time order."""
    days = np.array([5, 0, 2.5, 1, 4] * 2)
    samples = pd.DataFrame({"day no": days, "batch": ["x"] * 5 + ["y"] * 5}, [f"t{k}" for k in range(10)])
    return simulate(samples, -0.5 * (days - 2.5) ** 2 + (samples["batch"] == "y").to_numpy())
