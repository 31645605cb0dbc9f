"""A gene that only switches isoform is no hit, whichever kind of library shows it."""

import numpy as np
import pandas as pd
import pytest

import voomkit as vk

SHEET = pd.DataFrame({"sample": list("abcdef"), "group": ["ctrl"] * 3 + ["trt"] * 3})
SWITCHED, CHANGED = slice(0, 50), slice(50, 100)


def quantified(write, library, longer):
    """RSEM's files for 600 genes, of which 50 become `longer` and 50 others four times as abundant."""
    rng = np.random.default_rng(0)
    level, bases = rng.lognormal(6, 0.7, 600), rng.uniform(800, 3000, 600)
    for name, group in SHEET.to_numpy():
        molecules, length = level * rng.lognormal(0, 0.1, 600), bases * rng.lognormal(0, 0.03, 600)
        if group == "trt":
            length[SWITCHED] *= longer
            molecules[CHANGED] *= 4
        reads = rng.poisson(molecules * (length / 1500 if library == "full-length" else 1))
        tpm = reads / length / (reads / length).sum() * 1e6
        table = pd.DataFrame({"effective_length": length, "expected_count": reads, "TPM": tpm}).round(2)
        path = write(
            table.rename("g{:03}".format).to_csv(sep="\t", index_label="gene_id"), f"{name}.genes.results"
        )
    return path.parent


def hits(data, **options):
    table = vk.analyze(data, "~ group", {"x": "group[trt] - group[ctrl]"}, **options).tables["x"]
    return table.sort_index()["adj_p_value"] < 0.05


@pytest.mark.parametrize("library", ["full-length", "three-prime"])
def test_the_library_is_asked_for_when_it_decides_the_hits(library, write):
    folder = quantified(write, library, longer=3)
    with pytest.raises(vk.InputError, match='library="full-length".*library="three-prime"'):
        hits(vk.read_counts(folder, SHEET))
    found = hits(vk.read_counts(folder, SHEET, library=library))
    assert found.equals(hits(vk.read_counts(folder, SHEET), library=library))
    assert found[CHANGED].all()
    assert found[SWITCHED].sum() <= 3  # a null gene is a hit 0.5% of the time here


def test_it_is_not_asked_for_when_it_hardly_matters(write):
    assert hits(vk.read_counts(quantified(write, "full-length", longer=1), SHEET))[CHANGED].all()
