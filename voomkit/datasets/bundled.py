"""The data that ships with voomkit and needs no network. data/README.md has the credits."""

from pathlib import Path

import pandas as pd

from voomkit.datasets.annotation import annotation
from voomkit.inputs.counts import Counts
from voomkit.resources import DATA


def airway() -> Counts:
    """Four human airway smooth muscle cell lines, with and without dexamethasone (Himes et al. 2014).

    63,677 genes by 8 samples. Sample columns: `cell`, `dex` (`trt`, `untrt`). Gene column: `symbol`.
    """
    return Counts(
        pd.read_csv(DATA / "airway" / "counts.tsv.gz", sep="\t", index_col=0),
        pd.read_csv(DATA / "airway" / "samples.csv", index_col=0),
        human_symbols().to_frame(),
    )


def pasilla() -> Counts:
    """Fly cells with and without knock-down of the splicing factor pasilla (Brooks et al. 2011).

    14,599 genes by 7 samples. Sample columns: `condition` (`treated`, `untreated`) and `type`
    (`single-read`, `paired-end`).
    """
    counts, samples = pasilla_files()
    return Counts(pd.read_csv(counts, sep="\t", index_col=0), pd.read_csv(samples, index_col=0))


def pasilla_files() -> tuple[Path, Path]:
    """The paths of pasilla's counts table and sample sheet: a model for your own two files."""
    return DATA / "pasilla" / "counts.tsv", DATA / "pasilla" / "samples.csv"


def human_symbols() -> pd.Series:
    """Human gene symbols, indexed by Ensembl id."""
    genes = annotation("human").dropna(subset="ensembl")
    return pd.Series(
        genes["symbol"].tolist(), pd.Index(genes["ensembl"].tolist(), name="gene_id"), name="symbol"
    )
