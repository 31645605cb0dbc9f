import numpy as np
import pandas as pd
import pytest

import voomkit as vk


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    means = np.exp(rng.normal(6, 2, (30, 1)))
    genes = pd.Index([f"g{i}" for i in range(30)], name="gene_id")
    return pd.DataFrame(rng.poisson(means * rng.uniform(0.5, 2, (30, 6))), genes, list("abcdef"))


@pytest.fixture
def sheet():
    return pd.DataFrame({"sample": list("abcdef"), "group": ["ctrl"] * 3 + ["trt"] * 3})


@pytest.fixture
def write(tmp_path):
    """Save text or bytes under a name, and give back the path."""

    def save(content, name="counts.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
        return path

    return save


@pytest.fixture(params=["files", "frames"])
def load(request, write):
    """Counts from two DataFrames, either directly or by way of files: both must behave alike."""

    def by_files(counts, sheet=None, **options):
        samples = None if sheet is None else write(sheet.to_csv(index=False), "samples.csv")
        return vk.read_counts(write(counts.to_csv()), samples, **options)

    return by_files if request.param == "files" else vk.Counts


@pytest.fixture
def same():
    def check(data, expected):
        assert list(data.counts.index) == list(expected.index)
        assert list(data.counts.columns) == list(expected.columns)
        np.testing.assert_allclose(data.counts, expected, rtol=1e-14)

    return check
