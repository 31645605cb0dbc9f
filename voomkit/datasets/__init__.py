"""Real datasets: some bundled, the rest downloaded on first use."""

from voomkit.datasets.bundled import airway, human_symbols, pasilla, pasilla_files
from voomkit.datasets.classroom import download_to
from voomkit.datasets.download import DataUnavailable
from voomkit.datasets.published import (
    bottomly,
    drosophila,
    encode,
    ercc,
    mammary,
    muscle,
    nigerian,
    quantifiers,
    seqc,
    smchd1,
)
from voomkit.datasets.sets import (
    fly_go,
    human_go,
    human_hallmark,
    human_reactome,
    mouse_go,
    mouse_reactome,
    sex_gene_sets,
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
