"""An explorer of normalisation when many genes change in one direction."""

from typing import Any

import numpy as np
import pandas as pd

from voomkit.analysis.pipeline import analyze
from voomkit.explore.base import Explorer, slider
from voomkit.inputs.counts import Counts
from voomkit.plots.general import lines
from voomkit.plots.lessons.studies import method_bars
from voomkit.plots.theme import FALSE, HEIGHT, TRUE, beside, described, overlay, rule
from voomkit.simulate.model import baseline

_GENES, _CONTROLS, _REPLICATES, _DEPTH, _BCV = 4000, 100, 6, 4e6, 0.2
_FRACTIONS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_EDGES = np.linspace(-2.5, 2, 46)
_VERDICTS = {
    "negligible": "The default leaves TMM as it is.",
    "applied": "The default corrects TMM.",
    "no peak": "The default sees that most genes change, keeps TMM, and warns.",
}


def falling_genes(seed: int = 0, fdr: float = 0.05) -> Explorer:
    """Lower more and more genes in one simulated group, and see the achieved FDR of four normalisations."""
    outcomes = {fraction: _analysed(fraction, seed, fdr) for fraction in _FRACTIONS}
    kinds = {"unchanged genes": FALSE, "lowered genes": TRUE}
    axes: dict[str, Any] = {"x_title": "log2 fold change after TMM", "y_limits": (0, 1100), "colors": kinds}

    def view(fraction: float) -> tuple[Any, str]:
        heights, rates, readout = outcomes[fraction]
        curves = overlay(lines(heights, "change", "Genes", "kind", **axes), rule(x=0))
        bars = overlay(method_bars(rates, "Hits that are false (%)", 60), rule(x=100 * fdr, opacity=0.4))
        text = (
            "Fold changes after TMM, and each normalisation's false hits. "
            "The more genes fall, the further the unchanged genes move to the right of zero."
        )
        return described(beside(curves, bars.properties(height=HEIGHT), width=290), text), readout

    return Explorer(view, fraction=slider("Genes that fall", _FRACTIONS, 0.2, "{:.0%}"))


def _analysed(fraction: float, seed: int, fdr: float) -> tuple[pd.DataFrame, pd.Series, str]:
    """A histogram of TMM's fold changes, the percentage of false hits for each normalisation, and a readout."""
    rng, group = np.random.RandomState(seed), np.repeat(["A", "B"], _REPLICATES)
    falls = pd.Series(np.arange(_GENES) < fraction * _GENES).add_prefix("gene")
    drop = falls.to_numpy() * rng.uniform(0.5, 2, _GENES)
    rna = rng.permutation(baseline(_GENES))[:, None] * 2 ** -np.outer(drop, group == "B")
    reads = rng.poisson(_DEPTH * rna / rna.sum(axis=0) * rng.gamma(_BCV**-2, _BCV**2, rna.shape))
    counts = pd.DataFrame(reads, falls.index).add_prefix("sample")
    data = Counts(counts, pd.DataFrame({"group": group}, counts.columns))
    methods: dict[str, dict[str, Any]] = {
        "library size": {"norm": "none", "recentre": False},
        "TMM": {"recentre": False},
        "default": {},
        "control genes": {"control_genes": list(falls.index[-_CONTROLS:])},
    }
    results = {name: analyze(data, compare="B vs A", **options) for name, options in methods.items()}
    tables = {name: result.tables["B vs A"] for name, result in results.items()}
    hits = {name: table.index[table["adj_p_value"] < fdr] for name, table in tables.items()}
    rates = pd.Series({name: 100 * (~falls[genes]).mean() for name, genes in hits.items()}).fillna(0).round()
    change = tables["TMM"]["log_fc"].reindex(falls.index)
    heights = pd.concat(
        pd.DataFrame({"change": _EDGES[1:] - 0.05, "Genes": np.histogram(values, _EDGES)[0], "kind": kind})
        for kind, values in {"unchanged genes": change[~falls], "lowered genes": change[falls]}.items()
    )
    listed = "; ".join(f"{name} {rate:.0f}%" for name, rate in rates.items())
    verdict = _VERDICTS[results["default"].recentring.status]
    return heights, rates, f"Hits that are false: {listed}.\n{verdict}"
