"""Ten cell types, from files to each one's pathways and patterns."""

import numpy as np
import pandas as pd

import voomkit as vk
from voomkit import plots


def test_each_cell_type_gets_its_own_pathway_and_pattern(tmp_path):
    rng, types = np.random.default_rng(0), [f"type{k}" for k in range(10)]
    levels = [types, ["d1", "d2", "d3", "d4"], ["before", "during", "later"]]
    samples = pd.MultiIndex.from_product(levels, names=["cell_type", "donor", "time"]).to_frame()
    samples.index = pd.Index(samples.agg("_".join, axis=1), name="sample")
    genes = pd.Series(np.repeat(np.arange(40), 20)).add_prefix("gene")  # forty pathways of twenty genes
    responds = (genes.to_numpy()[:, None] == np.repeat(np.arange(10), 12)) & (
        samples["time"] == "during"
    ).to_numpy()
    means = np.repeat(rng.lognormal(5, 1, (800, 10)), 12, axis=1) * np.where(responds, 4, 1)
    counts = pd.DataFrame(rng.negative_binomial(30, 30 / (30 + means)), genes.index, samples.index)
    counts.to_csv(tmp_path / "counts.csv")
    samples.to_csv(tmp_path / "samples.csv")
    genes.map("pathway {}".format).to_csv(tmp_path / "terms.csv")

    data = vk.read_counts(tmp_path / "counts.csv", samples=tmp_path / "samples.csv")
    options = {"compare": "during vs before", "subject": "donor", "gene_sets": tmp_path / "terms.csv"}
    results = vk.analyze_by(data, "cell_type", **options).results
    assert list(results) == types
    tables = {name: result.gene_sets["during vs before"] for name, result in results.items()}
    for k, (name, table) in enumerate(tables.items()):
        assert (table.index[0], table["answer"].iloc[0]) == (f"pathway {k}", "enriched, up")
        found = vk.patterns(results[name])
        assert (found.centres.loc[1].idxmax(), found.gene_sets[1].index[0]) == ("during", f"pathway {k}")
    both = vk.compare(results["type0"], results["type1"])
    assert set(genes.index[genes == 0]) <= set(both.lost.index)
    for chart, text in [
        (plots.set_dots(tables, n=1), "pathway 9"),
        (plots.patterns(found), "Pattern 1"),
        (plots.comparison(both), "only in first"),
    ]:
        plots.save(chart, tmp_path / "figure.svg")
        assert text in (tmp_path / "figure.svg").read_text(encoding="utf-8")
