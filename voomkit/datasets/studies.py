"""Published studies. Airway and pasilla are bundled, and the rest are downloaded. data/README.md has the credits."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from voomkit.datasets.annotation import ensembl_genes, human_symbols, symbols_of
from voomkit.datasets.download import path_of, r_table
from voomkit.datasets.quantifications import Quantifications
from voomkit.inputs.counts import Counts
from voomkit.resources import DATA

_HTSEQ_SUMMARY = ["no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"]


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
    """The paths of pasilla's counts table and sample sheet, which show how to lay out your own."""
    return DATA / "pasilla" / "counts.tsv", DATA / "pasilla" / "samples.csv"


def nigerian() -> Counts:
    """Lymphoblastoid cell lines from 29 Nigerian men and 40 women (Pickrell et al. 2010).

    38,415 genes by 69 samples. Sample column: `sex` (`male`, `female`). Gene columns: `symbol` and
    `chromosome`, missing for genes that are not in Ensembl 63.
    """
    counts, samples = _expression_set("pickrell1.rda", "pickrell1.eset", sex="gender")
    genes = r_table("annotEnsembl63.rda", "annotEnsembl63", symbol="Symbol", chromosome="Chr")
    return _counts(counts, samples, genes)


def drosophila() -> Counts:
    """Fly embryos in twelve two-hour windows, one library each (Graveley et al. 2011).

    14,869 genes by 12 samples. Sample column: `hours` (2 to 24, the end of the window).
    Gene column: `symbol`.
    """
    counts = _text_table("modencodefly_pooledreps_count_table.txt")
    stages = _text_table("modencodefly_phenodata.txt", " ")["stage"][counts.columns]
    hours = stages[stages.str.startswith("Embryos")].str[-2:].astype(int)
    names = [f"{end - 2}-{end}h" for end in hours]
    samples = pd.DataFrame({"hours": hours.to_numpy()}, names)
    genes = ensembl_genes("bdgp6").drop_duplicates("ensembl").set_index("ensembl")[["symbol"]]
    return _counts(counts[hours.index].set_axis(names, axis=1), samples, genes)


def smchd1() -> Counts:
    """Mouse lymphoma cell lines, four without Smchd1 and three wild type (Liu et al. 2015).

    27,179 genes by 7 samples, `S1` to `S7` as the paper numbers them. Sample column: `genotype` (`mutant`,
    `WT`). Gene columns: `symbol`, `name`, `chromosome`.
    """
    file = "lymphomaRNAseq.rda"
    counts = r_table(file, "lymphomaRNAseq/counts")
    samples = r_table(file, "lymphomaRNAseq/samples", genotype="genotype").replace("Smchd1-null", "mutant")
    genes = r_table(file, "lymphomaRNAseq/genes", symbol="Symbols", name="GeneName", chromosome="Chr")
    names = {name: f"S{number}" for number, name in enumerate(counts.columns, 1)}
    return _counts(counts.rename(columns=names), samples.rename(index=names), genes)


def mammary() -> Counts:
    """Two cell types of the mouse mammary gland at three stages, two mice each (Fu et al. 2015).

    27,179 genes, by Entrez id, by 12 samples. Sample columns: `cell` (`basal`, `luminal`), `stage` (`virgin`,
    `pregnant`, `lactate`) and `group` (both, as in `basal.virgin`). Gene column: `symbol`.
    """
    counts, samples = (_text_table(file, ",") for file in ("gse60450_counts.csv.gz", "gse60450_targets.csv"))
    ids = counts.index.astype(str)
    genes = pd.DataFrame({"symbol": symbols_of(ids.tolist(), "mouse")}, ids)
    return _counts(counts.set_axis(ids), samples.set_axis(["cell", "stage", "group"], axis=1), genes)


def muscle() -> Counts:
    """Muscle of 38 men with or without type 2 diabetes, before and after exercise (Pillon et al. 2022).

    37,682 genes, by symbol, by 111 biopsies. Sample columns: `subject`, `group` (`NGT`, normal glucose
    tolerance; `T2D`) and `time` (`basal`, before exercise; `post`, just after it; `rec`, 3 hours later).
    """
    file = "pillon_counts.rda"
    kept = {"name": "seq_sample_id", "subject": "id", "group": "group", "time": "time"}
    counts = r_table(file, "pillon_counts/countdata").groupby("geneid", sort=False).sum()  # TRNAV-CAC repeats
    samples = r_table(file, "pillon_counts/metadata", **kept).set_index("name")
    return _counts(counts, samples.assign(subject="man" + samples["subject"]))


def bottomly() -> Counts:
    """Striatum from two inbred mouse strains (Bottomly et al. 2011).

    36,536 genes by 21 samples. Sample columns: `strain` (`C57BL/6J`, `DBA/2J`) and `batch` (the flow cell).
    """
    kept = {"strain": "strain", "batch": "experiment.number"}
    counts, samples = _expression_set("bottomly_eset.RData", "bottomly.eset", **kept)
    return _counts(counts, samples.assign(batch="flowcell" + samples["batch"]))


def seqc() -> Counts:
    """Five technical replicates each of the two SEQC reference RNAs (Rapaport et al. 2013).

    21,711 rows by 10 samples: genes by symbol, and the 92 spike-ins of `ercc()`. Sample column: `rna` (`A`,
    universal human reference; `B`, brain).
    """
    counts = _text_table("GSE49712_HTSeq.txt.gz").drop(_HTSEQ_SUMMARY)
    samples = pd.DataFrame({"rna": counts.columns.str[0]}, counts.columns)
    return _counts(counts, samples, separate_libraries=True)


def ercc() -> pd.DataFrame:
    """The true concentrations of the 92 spike-ins of `seqc()`.

    Columns: `A` and `B` (attomoles per microlitre), `ratio` (A to B, as text), `log_fc` (log2 of A over B).
    """
    kept = {"ratio": "Subpool", "A": "Mix1Conc.Attomoles_ul", "B": "Mix2Conc.Attomoles_ul"}
    mixes = r_table("ERCC.RData", "ERCCMix1and2", gene_id="ERCC.AMB.Expected", **kept)
    mixes = mixes.set_index("gene_id").dropna()
    nominal = [np.log2(float(a) / float(b)) for a, b in mixes["ratio"].str.split(":")]
    return mixes.assign(log_fc=nominal)


def encode() -> Counts:
    """Three ENCODE cell lines (Rapaport et al. 2013).

    The 21,711 rows of `seqc()` by 10 samples. Sample column: `cell` (`GM12892`, `H1-hESC`, `MCF-7`).
    """
    counts = _text_table("GSE49712_ENCODE_HTSeq.txt")
    return _counts(counts, pd.DataFrame({"cell": counts.columns.str.split("_").str[0]}, counts.columns))


def quantifiers() -> Quantifications:
    """RSEM and Flux Capacitor on the same 16 simulated samples, with the truth (Teng et al. 2016).

    15,776 transcripts. Sample column: `condition` (`A`, `B`). Feature columns: `gene`, `chromosome`,
    `housekeeping`, `change` (`none`, `twofold`, `on/off`) and `sign` (+1 where B is truly higher).
    """
    file = "simdata.RData"
    condition = r_table(file, "simdata/samp")["condition"].map({1: "A", 2: "B"})
    names = pd.Index(condition + (condition.groupby(condition).cumcount() + 1).astype(str), name="sample")
    kept = {"chromosome": "chr", "housekeeping": "house", "change": "fcstatus", "sign": "fcsign"}
    features = r_table(file, "simdata/meta", transcript="tx", gene="gene", **kept).set_index("transcript")
    changes = features["change"].map({"null": "none", "up.down": "twofold", "off.on": "on/off"})
    values = {
        name: r_table(file, f"simdata/quant/{key}").set_axis(names, axis=1).loc[features.index]
        for name, key in [("RSEM", "rsem"), ("Flux Capacitor", "fluxcapacitor")]
    }
    features = features.assign(change=changes).astype({"sign": int})
    return Quantifications(values, condition.set_axis(names).to_frame(), features)


def _text_table(file: str, delimiter: str = "\t") -> pd.DataFrame:
    return pd.read_csv(path_of(file), sep=delimiter, index_col=0, keep_default_na=False)


def _expression_set(file: str, name: str, **columns: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The counts, and some columns of the sample sheet, of a Bioconductor ExpressionSet."""
    return r_table(file, f"{name}/assayData/exprs"), r_table(file, f"{name}/phenoData/data", **columns)


def _counts(
    counts: pd.DataFrame, samples: pd.DataFrame, genes: pd.DataFrame | None = None, **options: Any
) -> Counts:
    return Counts(counts.rename_axis("gene_id"), samples.rename_axis("sample"), genes, **options)
