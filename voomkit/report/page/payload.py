"""The numbers inside the page. assets/data.js unpacks them."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np
import orjson
import pandas as pd
from scipy.linalg import orth

from voomkit import Patterns
from voomkit.datasets.annotation import aliases
from voomkit.method.design.sheet import as_text
from voomkit.method.gene_sets.membership import Membership
from voomkit.method.steps.summaries import as_groups, neighbours
from voomkit.report.page.comparisons import Comparison
from voomkit.report.run import Run

MOST_VALUES = 4_500_000  # of expression by sample, at 2.7 bytes each
MOST_COUNTS = 400_000  # up to this many values, the read counts go in too
MOST_SHEET_COLUMNS = 40
_MISSING = 65_535
_MOST_ANNOTATIONS, _LONGEST_ANNOTATION = 3, 60

Record = dict[str, Any]


def of_run(run: Run) -> Record:
    result, genes, members = run.result, run.result.data.genes, run.result.set_members
    described = [name for name in genes if name != "symbol" and genes[name].dtype.kind not in "fiub"]
    columns = _Columns(run)
    curves = {
        c.curve: {c.covariate.name, *c.contrast.factors} for c in run.comparisons if c.covariate is not None
    }
    flagged = [sample for finding in run.findings for sample in finding.samples]
    return {
        "fdr": run.settings.fdr,
        "unit": result.raw.unit,
        "hasBlock": bool(result.options.block),
        "genes": gene_list(run, genes) | {"average": packed(result.fit.ave_expr)},
        "annotation": [
            {"texts": deflated(as_text(genes[name]).str[:_LONGEST_ANNOTATION]), "name": str(name)}
            for name in described[:_MOST_ANNOTATIONS]
        ],
        "samples": result.data.samples.index.astype(str).tolist(),
        "flagged": result.data.samples.index.isin(flagged).tolist(),
        "runs": runs(len(result.data.samples)),
        "expression": _expression(run),
        "contrasts": [_contrast(run, comparison, columns) for comparison in run.comparisons],
        "curves": {name: _curve(run, drawn) for name, drawn in curves.items()},
        "columns": columns.all(),
        "patterns": run.patterns and _patterns(run.patterns, genes.index, run.groups, columns),
        "sets": _members(members) if members else None,
    }


def packed(values: Any, dtype: str = "float32") -> Record:
    """An array for JavaScript. The type "whole" means the smallest integer type that holds the values."""
    array = np.asarray(values)
    kind = np.dtype(np.min_scalar_type(int(array.max(initial=0))) if dtype == "whole" else dtype)
    encoded = b64encode(array.astype(kind.newbyteorder("<")).tobytes()).decode()
    return {"packed": f"{kind.name.capitalize()}Array", "base64": encoded}


def packed_columns(table: pd.DataFrame | np.ndarray) -> list[Record]:
    return [packed(column) for column in np.asarray(table).T]


def deflated(texts: Any) -> Record:
    """A long list of names, which compression makes about a third of the size."""
    return {"deflated": b64encode(zlib.compress(orjson.dumps(texts.astype(str).tolist()), 1)).decode()}


def runs(n_samples: int) -> list[list[int]]:
    return [run.tolist() for run in neighbours(n_samples)]


def gene_list(run: Run, tested: pd.DataFrame) -> Record:
    """The names that a search can find: those of the `tested` genes, and then those of the run's other genes."""
    raw = run.result.raw.genes
    genes = pd.concat([tested, raw[~raw.index.isin(tested.index)]])
    known_as = aliases(genes)
    return {
        "tested": len(tested),
        "ids": deflated(genes.index),
        "symbols": deflated(genes["symbol"].astype(object).fillna("")) if "symbol" in genes else [],
        "aliases": deflated(known_as.index),
        "aliased": packed(genes.index.get_indexer(known_as), "whole"),
        "whyUntested": f"Too few {'reads' if run.has_counts else 'values'} to be tested",
    }


def estimates(table: pd.DataFrame) -> Record:
    """The FDR and fold change have full precision, so that a threshold counts the same genes as in the tables."""
    record = {"isF": "log_fc" not in table, "fdr": packed(table["adj_p_value"], "float64")}
    if "log_fc" in table:
        record["effect"] = packed(table["log_fc"], "float64")
        record["margin"] = packed(table["ci_high"] - table["log_fc"])
    return record


def genes_with_values(run: Run) -> np.ndarray:
    """The positions of the genes whose values by sample fit in the page: the best ranked in any contrast."""
    genes, most = run.result.data.genes.index, MOST_VALUES // len(run.result.data.samples)
    if len(genes) <= most:
        return np.arange(len(genes))
    ranks = np.min([c.table.index.get_indexer(genes) for c in run.comparisons], axis=0)
    return np.sort(np.argsort(ranks, kind="stable")[:most])


def _expression(run: Run) -> Record:
    """Log2 values by sample, to about three decimals. `rows` numbers the genes that have them, from 1."""
    data, kept = run.result.data, genes_with_values(run)
    values = run.result.fit.observations.values.to_numpy()[kept]
    lowest = float(np.floor(np.nanmin(values)))
    steps = min(1000, int((_MISSING - 1) / (np.nanmax(values) - lowest + 1)))
    rows = np.zeros(len(data.genes), int)
    rows[kept] = np.arange(len(kept)) + 1
    return {
        "rows": packed(rows, "whole"),
        "n": len(kept),
        "lowest": lowest,
        "steps": steps,
        "values": packed(np.nan_to_num(np.round((values - lowest) * steps), nan=_MISSING), "uint16"),
        "counts": packed(data.counts.iloc[kept]) if run.has_counts and values.size <= MOST_COUNTS else None,
    }


class _Columns:
    """Sample columns for the page. A level keeps the colour that it was first given, as a number in `hues`."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._first: dict[str, Record] = {}

    def __call__(self, column: pd.Series | None) -> Record | None:
        """A categorical column becomes levels and codes, and any other becomes numbers."""
        if column is None:
            return None
        name = str(column.name)
        if column.dtype != "category":
            record = {"name": name, "values": packed(column)}
        else:
            record = {"name": name} | coded(column)
            first = self._first.get(name, {})
            hues = dict(zip(first.get("levels", []), first.get("hues", [])))
            start = 2 if self._first and len(record["levels"]) <= 6 else 0  # blue and vermilion are taken
            record["hues"] = [hues.get(level, start + k) for k, level in enumerate(record["levels"])]
        self._first.setdefault(name, record)
        return record

    def all(self) -> list[Record]:
        """The columns that can colour the samples: the contrasts' own, the sheet's, and the library size."""
        result = self._run.result
        for name, column in list(result.design.samples.items())[:MOST_SHEET_COLUMNS]:
            if str(name) not in self._first and column.nunique(dropna=False) > 1:
                self(as_groups(column))
        if self._run.has_counts:
            self((result.raw.lib_size / 1e6).rename("million reads"))
        return list(self._first.values())


def _contrast(run: Run, comparison: Comparison, columns: _Columns) -> Record:
    result, words = run.result, comparison.words
    order = result.data.genes.index.get_indexer(comparison.table.index)
    table, groups = comparison.table.iloc[np.argsort(order)], comparison.groups
    if groups is None and comparison.covariate is None:
        groups = pd.Series("all", result.data.samples.index, "category", "samples")
    means = [name for name in table if str(name).startswith("mean_") and name not in result.data.genes]
    record = estimates(table) | {
        "file": comparison.file,
        "title": comparison.title,
        "compared": comparison.title if result.words else words.title,
        "up": words.up,
        "down": words.down,
        "tested": 2**result.options.lfc if result.options.lfc and not comparison.contrast.is_f else None,
        "isStricter": "limma_p_value" in table,
        "order": packed(order, "whole"),
        "p": packed(table["p_value"], "float64"),
        "restsOn": coded(table["rests_on"]) if (table["rests_on"] != "").any() else None,
        "means": [{"name": name.removeprefix("mean_"), "values": packed(table[name])} for name in means],
        "groups": columns(groups),
        "covariate": columns(comparison.covariate),
        "curve": comparison.curve,
        "partners": columns(comparison.partners),
        "hasSubjects": comparison.has_subjects,
        "sets": _set_results(run, comparison, result.set_members) if result.set_members else None,
    }
    if record["isStricter"]:
        record["limmaP"] = packed(table["limma_p_value"], "float64")
    if comparison.contrast.is_f:
        return record | {"effect": packed(_spread(run, comparison), "float64")}
    return record | {"shrunk": packed(table["shrunk_log_fc"]), "lfsr": packed(table["lfsr"], "float64")}


def _spread(run: Run, comparison: Comparison) -> np.ndarray:
    """An F-test has no fold change, so the page shows the range of the fitted effects that it tests."""
    design = run.result.design
    tested = design.sample_axes(comparison.contrast)
    effects = run.result.fit.estimates(design.matrix.to_numpy().T @ tested)
    samples = np.unique(tested.round(12), axis=0)
    chunks = np.array_split(effects, 1 + len(effects) * len(samples) // MOST_VALUES)
    return np.concatenate([np.ptp(chunk @ samples.T, axis=1) for chunk in chunks])


def _curve(run: Run, drawn: set) -> Record:
    """Fitted values by the `drawn` sample columns, with the model's other terms at their average.

    They are the product of a `basis`, with a row for each sample, and each gene's `coefficients`.
    """
    design = run.result.design
    own = [term for term in design.terms if all(drawn.issuperset(v.columns) for v in term)]
    others = design.effects([term for term in design.terms if term not in own])
    basis = orth(np.column_stack([np.ones(len(others)), design.effects(own)]))
    columns, k = np.hstack([basis, others - others.mean(axis=0)]), basis.shape[1]
    products = columns.T @ columns
    # Where either could explain an effect, as with subjects nested in groups, this penalty gives it to the curve.
    products[k:, k:] += np.diag(1e-8 * products.diagonal()[k:] + 1e-100)
    weights = columns @ np.linalg.solve(products, np.eye(len(products), k))
    coefficients = run.result.fit.estimates(design.matrix.to_numpy().T @ weights)
    return {"basis": packed_columns(basis), "coefficients": packed_columns(coefficients)}


def _patterns(found: Patterns, genes: pd.Index, compared: pd.Series | None, columns: _Columns) -> Record:
    """Each pattern's genes, and the average and the middle 80% of their z-scores in each group."""
    panels = []
    for number, means in found.means.groupby(found.genes["pattern"]):
        low, high = packed_columns(means.quantile([0.1, 0.9]).T)
        members = packed(genes.get_indexer(means.index), "whole")
        centre = packed(found.centres.loc[number])
        panels.append({"genes": members, "centre": centre, "low": low, "high": high})
    across, rest = found.groups.iloc[:, 0], found.groups.iloc[:, 1:].astype(str)
    if compared is not None and compared.dtype == "category" and set(compared) == set(across):
        across = across.astype(object).astype(compared.dtype)  # the gene plot's order, so that slopes agree
    lines = rest.agg(" + ".join, axis=1).astype("category").rename(" + ".join(rest)) if rest.size else None
    return {"across": columns(across), "lines": columns(lines), "panels": panels}


def _members(members: Membership) -> Record:
    return {
        "names": deflated(members.names),
        "collections": coded(pd.Series(members.collection)),
        "starts": packed(members.matrix.indptr, "whole"),
        "members": packed(members.matrix.indices, "whole"),
    }


def _set_results(run: Run, comparison: Comparison, members: Membership) -> Record:
    """The gene set tests in the order of `members`. `head` is the better set that one nearly repeats, or itself."""
    ranked, names, is_f = run.result.gene_sets[comparison.name], members.names, comparison.contrast.is_f
    table = ranked.reindex(names)
    heads = names.get_indexer(table["similar_to"].fillna(""))
    shown = ("n_hits", "expected", "adj_p_value") if is_f else ("nes", "gsea_adj_p_value", "fry_adj_p_value")
    plain = run.result.results[comparison.name].plain
    return {
        "order": packed(names.get_indexer(ranked.index), "whole"),
        "head": packed(np.where(heads < 0, np.arange(len(names)), heads), "whole"),
        "answers": coded(table["answer"].fillna("not tested")),
        "numbers": {name: packed(table[name], "float64") for name in shown},
        "genes": deflated(table["genes"].fillna("")),
        "t": None if is_f else packed(plain["t"].reindex(members.genes)),
    }


def coded(labels: pd.Series) -> Record:
    levels = labels.astype("category").cat
    return {"levels": levels.categories.astype(str).tolist(), "codes": packed(levels.codes, "whole")}
