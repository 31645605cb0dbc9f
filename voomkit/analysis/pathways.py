"""The gene set tables of an analysis."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from voomkit.analysis.result import ContrastResult
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.gene_sets.camera import PRESET_CORRELATION, camera_columns
from voomkit.method.gene_sets.enrich import enrich_columns
from voomkit.method.gene_sets.gsea import gsea_columns
from voomkit.method.gene_sets.membership import Membership
from voomkit.method.gene_sets.roast import fry_columns
from voomkit.method.gene_sets.rotation import Residuals, Rotated
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.fdr import p_adjust

_OVERLAP = 0.5
_SETS_AT_ONCE = 128


def set_tables(
    fit: ModeratedFit, members: Membership | None, results: Mapping[str, ContrastResult], fdr: float
) -> dict[str, pd.DataFrame]:
    """For each contrast the sets, best first, each with an answer and the genes behind it."""
    if members is None:
        return {}
    residuals = Residuals(fit, members)
    make = SetTables(members, fit.genes, fdr)
    tables = {}
    for name, each in results.items():
        if each.contrast.is_f:
            p = each.table["adj_p_value"].dropna()
            tables[name] = make.over_represented(p.index[p < fdr], p.index)
        else:
            tables[name] = make.changed(residuals.rotate(each.contrast, each.variance), each.plain["t"])
    return tables


class SetTables:
    """Makes several tables of the same gene sets, so that overlapping sets are searched for only once."""

    def __init__(self, members: Membership, genes: pd.DataFrame, fdr: float) -> None:
        self.members, self.fdr = members, fdr
        self.labels = gene_names(genes)
        self.similar = similar_sets(members)

    def changed(self, rotated: Rotated, t: pd.Series) -> pd.DataFrame:
        """GSEA and FRY give the answer. Sets with the same answer are ranked by CAMERA's preset correlation."""
        fry = fry_columns(rotated)[0]
        ranking, strength = camera_columns(rotated, PRESET_CORRELATION)
        gsea = gsea_columns(rotated, t, fry)
        passed = [p_adjust(test["p_value"]) < self.fdr for test in (gsea, fry)]
        answers = np.char.add("enriched, ", gsea["direction"]), np.char.add("shifted ", fry["direction"])
        columns = {
            "answer": np.select(passed, answers, "no clear change"),
            "es": gsea["es"],
            "nes": gsea["nes"],
            "gsea_p_value": gsea["p_value"],
            **{f"fry_{name}": values for name, values in fry.items()},
            **camera_columns(rotated, None)[0],
            "ranking_p_value": ranking["p_value"],
            "collection": rotated.members.collection,
            "genes": gsea["leading_edge"],
        }
        keys = np.select(passed, [0, 1], 2), ranking["p_value"], -np.abs(strength)
        table = rotated.members.table(columns, *keys)
        return self._with_similar(table, table["es"] > 0)

    def over_represented(self, hits: pd.Index, tested: pd.Index) -> pd.DataFrame:
        """Test each set for over-representation among the hits. The column `genes` keeps the hits' order."""
        genes = self.members.genes
        members = self.members.among(genes.isin(tested))
        columns, excess = enrich_columns(members, genes.isin(hits), genes.isin(tested))
        passed = (p_adjust(columns["p_value"]) < self.fdr) & (excess > 0)
        columns["answer"] = np.where(passed, "over-represented", "not over-represented")
        rows = genes.get_indexer(hits)
        places = members.in_order(rows)
        names = self.labels.to_numpy(object)[rows][places.indices].tolist()
        lists = np.array([", ".join(names[a:b]) for a, b in pairwise(places.indptr.tolist())], object)
        columns |= {"collection": members.collection, "genes": lists}
        table = members.table(columns, columns["p_value"], -excess)
        return self._with_similar(table, table["direction"])

    def _with_similar(self, table: pd.DataFrame, directions: pd.Series) -> pd.DataFrame:
        names = self.members.names
        rows = names.get_indexer(table.index)
        heads = group_heads(self.similar, rows, directions.to_numpy())
        similar_to = np.where(heads == rows, "", names.to_numpy(object)[heads])
        table.insert(table.shape[1] - 1, "similar_to", similar_to)
        return table


def similar_sets(members: Membership) -> list[list[int]]:
    """For each set A, the sets B that add little to it.

    A must hold half of B's genes, or half of the geometric mean of their sizes. So B may be a subset of A,
    or a superset of up to four times its size.
    """
    order = np.argsort(members.sizes, kind="stable")
    sizes = members.sizes[order]
    matrix = members.matrix[order].astype(np.min_scalar_type(sizes[-1]))
    least = np.ceil(_OVERLAP * sizes).astype(matrix.dtype)
    found: list[list[int]] = [[] for _ in order]
    for start in range(0, len(order), _SETS_AT_ONCE):
        # Each set is compared only with smaller ones. A dense block makes this five times as fast as a sparse one.
        stop = start + _SETS_AT_ONCE
        shared = matrix[:stop] @ matrix[start:stop].T.toarray(order="C")
        small, column = np.divmod(np.flatnonzero(shared >= least[:stop, None]), shared.shape[1])
        pairs = small < start + column
        small, large, common = small[pairs], start + column[pairs], shared[small, column][pairs]
        mutual = common >= _OVERLAP * np.sqrt(sizes[small] * sizes[large].astype(float))
        sets_a, sets_b = order[np.append(large, small[mutual])], order[np.append(small, large[mutual])]
        for a, b in zip(sets_a.tolist(), sets_b.tolist()):
            found[a].append(b)
    return found


def group_heads(similar: list[list[int]], ranked: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """For each of the `ranked` sets, the first set that it is similar to and that has its direction."""
    free = dict(zip(ranked.tolist(), directions.tolist()))
    heads = list(range(len(similar)))
    for head in ranked.tolist():
        if (direction := free.pop(head, None)) is not None:
            for other in similar[head]:
                if free.get(other) == direction:
                    heads[other] = head
                    del free[other]
    return np.array(heads)[ranked]
