"""Results of edgeR and DESeq2, which run in R. They are only ever shown beside the counts they came from."""

from collections.abc import Collection
from hashlib import sha256

import numpy as np
import pandas as pd

from voomkit.resources import DATA
from voomkit.simulate import Simulation

STORED = DATA / "stored"
LABEL = " (stored)"


def fingerprint(simulation: Simulation) -> str:
    """A name for exactly these counts, this truth and this comparison."""
    data = simulation.data
    digest = sha256(np.ascontiguousarray(data.counts, dtype="<f8").tobytes())
    digest.update(np.ascontiguousarray(simulation.is_de, dtype="<f8").tobytes())
    digest.update(f"{simulation.formula} {simulation.contrast} {data.samples.to_numpy().tolist()}".encode())
    return "x" + digest.hexdigest()[:15]  # the letter keeps it text when read back


def stored_rows(table: str, fingerprints: Collection[str], **wanted: float) -> pd.DataFrame:
    """A table's rows for these experiments and `wanted` values. It is empty if any experiment is missing."""
    rows = _read(table)
    rows = rows[rows["fingerprint"].isin(fingerprints) & rows[list(wanted)].eq(wanted).all(axis=1)]
    return rows if set(rows["fingerprint"]) == set(fingerprints) else rows[:0]


def stored_encode_p_values() -> pd.DataFrame:
    """P-values from edgeR and DESeq2, run in R, for the ENCODE genes expressed in GM12892 or H1-hESC only.

    They were fitted to those seven samples, on all genes with at least 10 reads, with TMM library sizes.
    DESeq2 gives no p-value where it finds an outlying count.
    """
    return _read("encode_one_condition").set_index("gene_id")


def store(table: str, rows: pd.DataFrame) -> None:
    packing = {"method": "gzip", "mtime": 0}
    rows.to_csv(STORED / f"{table}.tsv.gz", sep="\t", index=False, float_format="%.8g", compression=packing)


def _read(table: str) -> pd.DataFrame:
    return pd.read_csv(STORED / f"{table}.tsv.gz", sep="\t")
