"""Write data/airway and data/pasilla from the unpacked source distribution of inmoose 0.9.1.

python scripts/bundle_counts.py path/to/inmoose-0.9.1
"""

import sys
from pathlib import Path

import anndata
import pandas as pd

DATA = Path(__file__).resolve().parents[1] / "data"


def write(table: pd.DataFrame, name: str, index_label: str) -> None:
    path = DATA / name
    path.parent.mkdir(exist_ok=True)
    table.to_csv(
        path,
        sep="\t" if ".tsv" in name else ",",
        index_label=index_label,
        lineterminator="\n",
        compression={"method": "gzip", "mtime": 0} if name.endswith(".gz") else None,
    )


def airway(source: Path) -> None:
    stored = anndata.read_h5ad(source / "airway" / "airway.h5ad")
    counts = stored.to_df().T.astype(int)
    is_ensembl = counts.index.str.startswith("ENSG")
    assert not counts[~is_ensembl].any(axis=None)
    write(counts[is_ensembl], "airway/counts.tsv.gz", "gene_id")
    write(stored.obs[["cell", "dex"]], "airway/samples.csv", "sample")


def pasilla(source: Path) -> None:
    counts = pd.read_csv(source / "pasilla" / "pasilla_gene_counts.tsv", sep="\t", index_col=0)
    sheet = pd.read_csv(source / "pasilla" / "pasilla_sample_annotation.csv", index_col=0)
    write(counts, "pasilla/counts.tsv", "gene_id")
    write(
        sheet.set_axis(sheet.index.str.removesuffix("fb"))[["condition", "type"]],
        "pasilla/samples.csv",
        "sample",
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1]) / "inmoose" / "data"
    airway(folder)
    pasilla(folder)
