"""The numbers inside the page. assets/data.js unpacks them."""

from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from voomkit.analysis.result import Analysis
from voomkit.inputs.log_expression import log_unit
from voomkit.method.design.sheet import as_text
from voomkit.method.gene_sets.membership import Membership
from voomkit.method.steps.summaries import as_groups, neighbours
from voomkit.method.steps.tables import top_table
from voomkit.report.page.comparisons import Comparison
from voomkit.report.run import Run

MOST_VALUES = 4_500_000  # of log-CPM by sample, at 2.7 bytes each
MOST_COUNTS = 400_000  # up to here, the read counts go in too
MOST_SHEET_COLUMNS = 40
_MISSING = 65_535
_MOST_ANNOTATIONS = 3
_LONGEST_ANNOTATION = 60

Record = dict[str, Any]


def payload(run: Run) -> Record:
    result, genes = run.result, run.result.data.genes
    described = [name for name in genes if name != "symbol" and genes[name].dtype.kind not in "fiub"]
    columns = _Columns(run)
    return {
        "fdr": run.settings.fdr,
        "unit": log_unit(result.raw),
        "genes": _names(genes) | {"average": packed(result.fit.ave_expr, "float64")},
        "filtered": _names(result.raw.genes.drop(genes.index))
        | {"why": f"Too few {'reads' if run.has_counts else 'values'} to be tested"},
        "annotation": [
            {"name": str(name), "texts": as_text(genes[name]).str[:_LONGEST_ANNOTATION].tolist()}
            for name in described[:_MOST_ANNOTATIONS]
        ],
        "samples": result.data.samples.index.astype(str).tolist(),
        "runs": runs(len(result.data.samples)),
        "expression": _expression(run),
        "contrasts": [_contrast(run, comparison, columns) for comparison in run.comparisons],
        "columns": columns.all(),
        "sets": _members(result.set_members) if result.set_members else None,
    }


def packed(values: Any, dtype: str = "float32") -> Record:
    """An array for JavaScript. The type "whole" is the smallest that holds the values."""
    array = np.asarray(values)
    kind = np.dtype(np.min_scalar_type(int(array.max(initial=0))) if dtype == "whole" else dtype)
    return {"packed": kind.name, "base64": b64encode(array.astype(kind.newbyteorder("<")).tobytes()).decode()}


def runs(n_samples: int) -> list[list[int]]:
    return [run.tolist() for run in neighbours(n_samples)]


def genes_with_values(run: Run) -> np.ndarray:
    """The positions of the genes whose values by sample fit in the page: the best ranked in any contrast."""
    values = run.result.fit.values
    most = MOST_VALUES // values.shape[1]
    if len(values) <= most:
        return np.arange(len(values))
    ranks = np.min([c.table.index.get_indexer(values.index) for c in run.comparisons], axis=0)
    return np.sort(np.argsort(ranks, kind="stable")[:most])


def _expression(run: Run) -> Record:
    """Values by sample, to a thousandth of a doubling. `rows` numbers the genes that have them, from 1."""
    data, kept = run.result.data, genes_with_values(run)
    values = run.result.fit.values.to_numpy()[kept]
    lowest = float(np.floor(np.nanmin(values)))
    steps = min(1000, int((_MISSING - 1) / (np.nanmax(values) - lowest + 1)))
    rows = np.zeros(len(data.genes), int)
    rows[kept] = np.arange(len(kept)) + 1
    has_reads = run.has_counts and values.size <= MOST_COUNTS
    return {
        "rows": packed(rows, "whole"),
        "n": len(kept),
        "lowest": lowest,
        "steps": steps,
        "values": packed(np.nan_to_num(np.round((values - lowest) * steps), nan=_MISSING), "uint16"),
        "counts": packed(data.counts.iloc[kept]) if has_reads else None,
    }


class _Columns:
    """Sample columns. A level has the `hue` that it got when first seen, whatever its place later."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._first: dict[str, Record] = {}

    def __call__(self, column: pd.Series | None, is_amount: bool = False) -> Record | None:
        if column is None:
            return None
        name, groups = str(column.name), column if is_amount else as_groups(column)
        if groups.dtype != "category":
            record = {"name": name, "values": packed(groups)}
        else:
            record = {"name": name} | _coded(groups)
            first = self._first.get(name, {})
            hues = dict(zip(first.get("levels", []), first.get("hues", [])))
            start = 2 if self._first and len(record["levels"]) <= 6 else 0  # blue and vermilion are taken
            record["hues"] = [hues.get(level, start + k) for k, level in enumerate(record["levels"])]
        self._first.setdefault(name, record)
        return record

    def all(self) -> list[Record]:
        """Those that can colour the samples: the contrasts' own, the sheet's, and the library size."""
        result = self._run.result
        for name, column in list(result.design.samples.items())[:MOST_SHEET_COLUMNS]:
            if str(name) not in self._first and column.nunique(dropna=False) > 1:
                self(column)
        if self._run.has_counts:
            self((result.raw.lib_size / 1e6).rename("million reads"), is_amount=True)
        return list(self._first.values())


def _contrast(run: Run, comparison: Comparison, columns: _Columns) -> Record:
    result, is_f = run.result, comparison.contrast.is_f
    order = result.data.genes.index.get_indexer(comparison.table.index)
    table = comparison.table.iloc[np.argsort(order)]
    groups, partners = comparison.groups, comparison.partners
    if groups is None and comparison.covariate is None:
        groups = pd.Series("all", result.data.samples.index, name="samples")
    rests_on = table["rests_on"]
    means = [name for name in table if str(name).startswith("mean_") and name not in result.data.genes]
    return {
        "file": comparison.file,
        "title": comparison.title,
        "compared": comparison.words.title,
        "isF": is_f,
        "up": comparison.words.up,
        "down": comparison.words.down,
        "tested": 2**result.options.lfc if result.options.lfc and not is_f else None,
        "isStricter": result.variances[comparison.name].used == "contrast",
        "order": packed(order, "whole"),
        # In full, so that every threshold counts the same genes as in the tables.
        "effect": packed(_spread(run, comparison) if is_f else table["log_fc"], "float64"),
        "p": packed(table["p_value"], "float64"),
        "fdr": packed(table["adj_p_value"], "float64"),
        "margin": None if is_f else packed(table["ci_high"] - table["log_fc"]),
        "restsOn": _coded(rests_on) if (rests_on != "").any() else None,
        "means": [{"column": name, "name": name[5:], "values": packed(table[name])} for name in means],
        "groups": columns(None if groups is None else _in_order(groups)),
        "covariate": columns(comparison.covariate, is_amount=True),
        "partners": columns(None if partners is None else as_groups(partners).astype("category")),
        "sets": _set_results(result, comparison, result.set_members) if result.set_members else None,
    }


def _in_order(groups: pd.Series) -> pd.Series:
    """Several groups that the sheet lists one after another keep its order, which is usually the experiment's."""
    groups = groups.astype("category")
    first = groups[groups != groups.shift()]
    return groups.cat.set_categories(first.tolist()) if len(first) > 2 and first.is_unique else groups


def _spread(run: Run, comparison: Comparison) -> np.ndarray:
    """An F-test's stand-in for a fold change: the range over samples of the part of the fit that it tests."""
    x = run.result.design.matrix.to_numpy()
    tested = np.linalg.qr(np.linalg.pinv(x).T @ comparison.contrast.matrix.to_numpy())[0]
    estimates, samples = run.result.fit.estimates(x.T @ tested), np.unique(tested.round(12), axis=0)
    chunks = np.array_split(estimates, 1 + len(estimates) * len(samples) // MOST_VALUES)
    return np.concatenate([np.ptp(chunk @ samples.T, axis=1) for chunk in chunks])


def _members(members: Membership) -> Record:
    return {
        "names": members.names.astype(str).tolist(),
        "collections": _coded(pd.Series(members.collection)),
        "starts": packed(members.matrix.indptr, "whole"),
        "members": packed(members.matrix.indices, "whole"),
    }


def _set_results(result: Analysis, comparison: Comparison, members: Membership) -> Record:
    """By set, in the order of `members`. The `drivers` are so many of a set's members, from the best `ranked`."""
    table, names, genes = result.gene_sets[comparison.name], members.names, comparison.table
    if not comparison.contrast.is_f and (
        result.options.lfc or result.variances[comparison.name].used != "pooled"
    ):
        genes = top_table(result.fit, comparison.contrast)  # the sets are tested on the plain moderated t
    order = names.get_indexer(table.index)
    table = table.reindex(names)
    heads = names.get_indexer(table["similar_to"].fillna(""))
    record = {
        "order": packed(order, "whole"),
        "ranked": packed(members.genes.get_indexer(genes.index), "whole"),
        "head": packed(np.where(heads < 0, np.arange(len(names)), heads), "whole"),
        "fdr": packed(table["adj_p_value"], "float64"),
        "isDown": packed(table["direction"].isin(["down", "under"]), "whole"),
    }
    if "n_hits" in table:
        return record | {
            "drivers": packed(table["n_hits"].fillna(0), "whole"),
            "expected": packed(table["expected"]),
        }
    return record | {
        "drivers": packed([text.count(", ") + 1 for text in table["genes"].fillna("").tolist()], "whole"),
        "fryFdr": packed(table["fry_adj_p_value"], "float64"),
        "fryIsDown": packed(table["fry_direction"] == "down", "whole"),
    }


def _coded(labels: pd.Series) -> Record:
    levels = labels.astype("category").cat
    return {"levels": levels.categories.astype(str).tolist(), "codes": packed(levels.codes, "whole")}


def _names(genes: pd.DataFrame) -> Record:
    symbols = genes["symbol"].astype(object).fillna("").astype(str).tolist() if "symbol" in genes else []
    return {"ids": genes.index.astype(str).tolist(), "symbols": symbols}
