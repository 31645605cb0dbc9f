"""Real datasets: some bundled, the rest downloaded on first use."""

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

__all__ = [
    "DataUnavailable",
    "airway",
    "bottomly",
    "download_to",
    "drosophila",
    "encode",
    "ercc",
    "fly_go",
    "human_go",
    "human_hallmark",
    "human_reactome",
    "human_symbols",
    "mammary",
    "mouse_go",
    "mouse_reactome",
    "muscle",
    "nigerian",
    "pasilla",
    "pasilla_files",
    "quantifiers",
    "seqc",
    "sex_gene_sets",
    "smchd1",
]
