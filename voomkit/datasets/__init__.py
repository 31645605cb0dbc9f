"""Real datasets: some bundled, the rest downloaded on first use."""

# ruff: noqa: F401
from voomkit.datasets.annotation import human_symbols
from voomkit.datasets.download import DataUnavailable, download_to
from voomkit.datasets.sets import (
    fly_go,
    human_go,
    human_hallmark,
    human_reactome,
    mouse_go,
    mouse_reactome,
    sex_gene_sets,
)
from voomkit.datasets.studies import (
    airway,
    bottomly,
    drosophila,
    encode,
    ercc,
    mammary,
    muscle,
    nigerian,
    pasilla,
    pasilla_files,
    quantifiers,
    seqc,
    smchd1,
)

__all__ = [name for name, value in globals().items() if callable(value)]
