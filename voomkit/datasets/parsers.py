"""Turn each registered file into plain tables with voomkit's column names."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from voomkit.inputs.reading.gene_sets import go_processes

Tables = dict[str, pd.DataFrame]


def _r_objects(path: Path) -> dict[str, Any]:
    import rdata

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # rdata warns of each Bioconductor class that it leaves as raw fields
        return rdata.read_rda(path)


def _columns(table: pd.DataFrame, **names: str) -> pd.DataFrame:
    return pd.DataFrame({new: table[old] for new, old in names.items()})


def _counts_table(path: Path) -> Tables:
    return {"counts": pd.read_csv(path, sep="\t", index_col=0, keep_default_na=False)}


def _pickrell(path: Path) -> Tables:
    stored = _r_objects(path)["pickrell1.eset"]
    return {
        "counts": stored.assayData["exprs"].to_pandas(),
        "samples": _columns(stored.phenoData.data, sex="gender"),
    }


def _ensembl(path: Path) -> Tables:
    return {"genes": _columns(_r_objects(path)["annotEnsembl63"], symbol="Symbol", chromosome="Chr")}


def _sex_genes(path: Path) -> Tables:
    return {name: pd.DataFrame(index=genes) for name, genes in _r_objects(path).items()}


def _fly_stages(path: Path) -> Tables:
    return {"samples": pd.read_csv(path, sep=" ", index_col=0)[["stage"]]}


def _annotable(path: Path) -> Tables:
    [genes] = _r_objects(path).values()
    genes["entrez"] = genes["entrez"].astype("Int64").astype("string")
    return {"genes": genes.set_index("ensgene")[["symbol", "entrez"]]}


def _go_processes(path: Path) -> Tables:
    terms = pd.read_csv(path, sep="\t", index_col="go_term", dtype=str)
    return {"terms": terms.loc[terms["go_domain"] == "biological_process", ["go_id", "genes"]]}


def _direct_go_processes(path: Path) -> Tables:
    """Pass each term's genes up to all its ancestors, and keep the terms of 10 to 500 genes."""
    direct = {term: genes.split("|") for term, genes in _go_processes(path)["terms"].to_numpy()}
    sets = go_processes(direct)
    kept = {name: "|".join(sorted(genes, key=int)) for name, genes in sets.items() if 10 <= len(genes) <= 500}
    return {"terms": pd.Series(kept).to_frame("genes")}


def _gmt(path: Path, as_words: Callable[[str], str] = str) -> Tables:
    """Where two sets have the same name, each is followed by its id in brackets."""
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    ids = pd.Index([row[1] for row in rows])
    names = pd.Index([as_words(row[0]).strip() for row in rows])
    names = names.where(~names.duplicated(keep=False), names + " (" + ids + ")")
    return {"terms": pd.DataFrame({"genes": ["|".join(row[2:]) for row in rows]}, names)}


def _mouse_reactome(path: Path) -> Tables:
    """1221633_Meiotic_Synapsis becomes Meiotic Synapsis."""
    return _gmt(path, lambda name: name.partition("_")[2].replace("_", " "))


def _csv(path: Path) -> Tables:
    return {"table": pd.read_csv(path, index_col=0)}


def _lymphoma(path: Path) -> Tables:
    stored = _r_objects(path)["lymphomaRNAseq"]
    genes = _columns(stored["genes"], symbol="Symbols", name="GeneName", chromosome="Chr")
    return {
        "counts": stored["counts"].to_pandas(),
        "samples": stored["samples"][["genotype"]],
        "genes": genes,
    }


def _bottomly(path: Path) -> Tables:
    stored = _r_objects(path)["bottomly.eset"]
    return {
        "counts": stored.assayData["exprs"].to_pandas(),
        "samples": _columns(stored.phenoData.data, strain="strain", batch="experiment.number"),
    }


def _pillon(path: Path) -> Tables:
    stored = _r_objects(path)["pillon_counts"]
    samples = stored["metadata"].set_index("seq_sample_id")
    return {
        "counts": stored["countdata"].groupby("geneid", sort=False).sum(),  # TRNAV-CAC has several rows
        "samples": _columns(samples, subject="id", group="group", time="time"),
    }


def _ercc(path: Path) -> Tables:
    mixes = _r_objects(path)["ERCCMix1and2"].set_index("ERCC.AMB.Expected").dropna()
    return {"mixes": _columns(mixes, ratio="Subpool", A="Mix1Conc.Attomoles_ul", B="Mix2Conc.Attomoles_ul")}


def _simulation(path: Path) -> Tables:
    stored = _r_objects(path)["simdata"]
    features = stored["meta"].set_index("tx")
    return {
        "RSEM": stored["quant"]["rsem"].to_pandas(),
        "Flux Capacitor": stored["quant"]["fluxcapacitor"].to_pandas(),
        "samples": stored["samp"][["condition"]],
        "features": _columns(
            features, gene="gene", chromosome="chr", housekeeping="house", change="fcstatus", sign="fcsign"
        ),
    }


PARSERS: dict[str, Callable[[Path], Tables]] = {
    "pickrell1.rda": _pickrell,
    "annotEnsembl63.rda": _ensembl,
    "genderGenes.rda": _sex_genes,
    "modencodefly_pooledreps_count_table.txt": _counts_table,
    "modencodefly_phenodata.txt": _fly_stages,
    "bdgp6.rda": _annotable,
    "GO_annotations-7227-prop-entrez-all.tsv": _go_processes,
    "lymphomaRNAseq.rda": _lymphoma,
    "bottomly_eset.RData": _bottomly,
    "GSE49712_HTSeq.txt.gz": _counts_table,
    "ERCC.RData": _ercc,
    "GSE49712_ENCODE_HTSeq.txt": _counts_table,
    "simdata.RData": _simulation,
    "gse60450_counts.csv.gz": _csv,
    "gse60450_targets.csv": _csv,
    "grcm38.rda": _annotable,
    "GO_annotations-10090-unprop-entrez-all.tsv": _direct_go_processes,
    "mouse.reactome.gmt": _mouse_reactome,
    "pillon_counts.rda": _pillon,
    "ReactomePathways.gmt": _gmt,
    "h.all.v7.0.symbols.gmt": _gmt,
}
