"""The gene set tables of an analysis."""

from itertools import pairwise

import numpy as np
import pandas as pd

from voomkit.inputs.gene_ids import gene_names
from voomkit.method.design.contrasts import Contrast
from voomkit.method.gene_sets.camera import PRESET_CORRELATION, camera_columns
from voomkit.method.gene_sets.enrich import enrich_columns
from voomkit.method.gene_sets.fry import fry_columns
from voomkit.method.gene_sets.membership import Membership, by_p_value
from voomkit.method.gene_sets.rotation import ACTIVE, Residuals, Rotated
from voomkit.method.gene_sets.similar import echoes, group_heads
from voomkit.method.steps.ebayes import ModeratedFit

HIT_FDR = 0.05  # an F-test's genes below this are the list whose sets are described

Columns = dict[str, np.ndarray]


def pathway_tables(
    fit: ModeratedFit,
    members: Membership | None,
    contrasts: dict[str, Contrast],
    tables: dict[str, pd.DataFrame],
    variance: str,
) -> dict[str, pd.DataFrame]:
    """For each contrast the sets, best first, with their groups and the genes that drive them."""
    if members is None:
        return {}
    directed = [contrast for contrast in contrasts.values() if not contrast.is_f]
    rotated = Residuals(fit, members).rotate(*directed, variance=variance)
    echoed = echoes(members)
    labels = gene_names(fit.genes).to_numpy(object)
    result = {}
    for name, contrast in contrasts.items():
        if contrast.is_f:
            tested, columns, order = _over_represented(members, tables[name].reindex(members.genes), labels)
        else:
            tested, columns, order = _changed(next(rotated), labels)
        rows = members.names.get_indexer(tested.names)[order]
        heads = group_heads(echoed, rows, columns["direction"][order])
        similar = np.empty(len(rows), object)
        similar[order] = np.where(heads == rows, "", members.names.to_numpy(object)[heads])
        genes = columns.pop("genes")
        result[name] = tested.table(
            columns | {"collection": tested.collection, "similar_to": similar, "genes": genes}, order
        )
    return result


def _changed(rotated: Rotated, labels: np.ndarray) -> tuple[Membership, Columns, np.ndarray]:
    """The preset correlation ranks sets best, but only an estimated one holds the error rate."""
    members = rotated.members
    ranking, t = camera_columns(rotated, PRESET_CORRELATION)
    columns = camera_columns(rotated, None)[0] | {"ranking_p_value": ranking["p_value"]}
    columns |= {f"fry_{name}": values for name, values in fry_columns(rotated)[0].items()}
    strength = rotated.z[members.matrix.indices] * np.repeat(np.where(t > 0, 1, -1), members.sizes)
    strongest = np.maximum.reduceat(strength, members.matrix.indptr[:-1])
    drives = strength >= np.repeat(np.minimum(strongest, ACTIVE), members.sizes)
    columns["genes"] = _listed(members, drives, np.abs(rotated.z), labels)
    return members, columns, by_p_value(ranking["p_value"], np.abs(t))


def _over_represented(
    members: Membership, table: pd.DataFrame, labels: np.ndarray
) -> tuple[Membership, Columns, np.ndarray]:
    tested, hits = table["p_value"].notna().to_numpy(), (table["adj_p_value"] < HIT_FDR).to_numpy()
    members = members.among(tested)
    columns, excess = enrich_columns(members, hits, tested)
    columns["genes"] = _listed(members, hits[members.matrix.indices], -table["p_value"].to_numpy(), labels)
    return members, columns, by_p_value(columns["p_value"], excess)


def _listed(members: Membership, chosen: np.ndarray, strength: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each set's `chosen` entries as text, the strongest gene first."""
    order = np.argsort(-strength)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    starts = np.arange(len(members.names) + 1) * len(order)
    keys = np.sort(np.repeat(starts[:-1], members.sizes)[chosen] + rank[members.matrix.indices[chosen]])
    names = labels[order][keys % len(order)].tolist()
    return np.array([", ".join(names[a:b]) for a, b in pairwise(keys.searchsorted(starts).tolist())], object)
