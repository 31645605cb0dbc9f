"""The output of counting tools: small files made here, and real ones where they are at hand."""

import gzip
import zipfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import voomkit as vk
from voomkit.inputs.reading.gene_sets import read_sets
from voomkit.staging import staged

REFERENCE = Path(__file__).parents[1] / "reference" / "reading"


def tsv(frame, **options):
    return frame.to_csv(sep="\t", lineterminator="\n", **options)


def feature_counts(counts):
    places = {"Chr": "1;1", "Start": "5;90", "End": "40;200", "Strand": "+;+", "Length": 147}
    table = pd.concat([pd.DataFrame(places, counts.index), counts], axis=1).rename_axis("Geneid")
    return '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "x.gtf"\n' + tsv(table)


def star(column, forward_share):
    forward = (column * forward_share).astype(int)
    table = pd.concat([column + 1, forward, column - forward], axis=1)
    names = ["unmapped", "multimapping", "noFeature", "ambiguous"]
    return "".join(f"N_{name}\t9\t9999999\t9\n" for name in names) + tsv(table, header=False)


def rsem(column):
    others = {"transcript_id(s)": "t1,t2", "length": 900.5, "effective_length": 700.25}
    return tsv(pd.DataFrame(others | {"expected_count": column, "TPM": 1.5, "FPKM": 2.5}))


def with_length(column):
    return pd.DataFrame({"GeneLength": range(500, 530), "Count": column})


ONE_FILE_A_SAMPLE = {
    "{}.htseq.txt": lambda c: tsv(c, header=False) + "__no_feature\t99\n__ambiguous\t9\n",
    "{}.htseq.out": lambda c: tsv(c, header=False) + "no_feature\t99\nalignment_not_unique\t9\n",
    "{}.tsv": lambda c: "feature\tcount\n" + tsv(c, header=False) + "__no_feature\t99\n",
    "{}.counts": lambda c: (
        tsv(pd.DataFrame({"x": [""] + ["Abc"] * 29, "y": ["", *range(29)], "n": c}), header=False)
        + "__no_feature\t\t\t99\n"
    ),
    "{}.txt.gz": lambda c: gzip.compress(tsv(with_length(c)).encode()),
    "{}_counts.txt": lambda c: tsv(with_length(c), header=False),
    "{}.genes.results": rsem,
    "{}/counts.txt": lambda c: feature_counts(c.to_frame("Aligned.out.bam")),
    "{}.featureCounts.txt": lambda c: feature_counts(c.to_frame(f"bam/{c.name}.bam")),
    "{}_ReadsPerGene.out.tab": lambda c: star(c, 0),
    "{}/ReadsPerGene.out.tab": lambda c: star(c, 1),
}


@pytest.mark.parametrize("name", ONE_FILE_A_SAMPLE)
def test_one_file_a_sample(name, counts, sheet, write, same, tmp_path):
    files = [write(ONE_FILE_A_SAMPLE[name](counts[sample]), name.format(sample)) for sample in counts]
    samples = write(sheet.to_csv(index=False), "my sheet.csv")
    for other in ("README.txt", ".hidden.txt", "a.txt.summary", "a_Log.final.out"):
        write("not counts", other)
    same(vk.read_counts(tmp_path, samples), counts)
    same(vk.read_counts(files), counts)
    same(vk.read_counts(tmp_path / "*", samples), counts)
    same(vk.read_counts(sorted(tmp_path.glob("[!.]*")), samples), counts)  # as a shell expands it
    assert vk.input_files(tmp_path, samples) == [*files, samples]


def test_feature_counts(counts, write, same):
    data = vk.read_counts(write(feature_counts(counts.rename(columns="/run/{}.sorted.bam".format))))
    same(data, counts)
    assert list(data.genes) == ["Chr", "Start", "End", "Strand", "Length"]


def test_files_are_joined_by_gene(counts, write, same, tmp_path):
    write(tsv(counts[list("abc")]), "run1.tsv")
    write(tsv(counts[list("def")].iloc[::-1]), "run2.tsv")
    same(vk.read_counts(tmp_path / "run*.tsv"), counts)
    write(tsv(counts[list("def")].drop("g7")), "run2.tsv")
    with pytest.raises(vk.InputError, match=r"run2.tsv lacks 1 id\(s\) that run1.tsv has \('g7'\)"):
        vk.read_counts(tmp_path)


def test_unnamed_columns_of_counts_are_not_dropped(counts, write):
    files = [
        write(tsv(counts[list(pair)], header=False) + "__no_feature\t1\t2\n", pair) for pair in ("ab", "cd")
    ]
    with pytest.raises(vk.InputError, match="does not look like a header"):
        vk.read_counts(files[0])
    with pytest.raises(vk.InputError, match="second column is not a gene length"):
        vk.read_counts(files)


@pytest.mark.parametrize(("share", "column"), [(0.5, 2), (0.97, 3), (0.04, 4)])
def test_star_says_which_column_it_chose(share, column, counts, write):
    path = write(star(counts["a"], share), "aReadsPerGene.out.tab")
    data = vk.read_counts(path)
    assert list(data.counts["a"]) == list(pd.read_csv(path, sep="\t", header=None)[column - 1][4:])
    assert data.notes[0].startswith(f"Used STAR's column {column}")


def test_star_libraries_of_two_kinds(counts, write, same):
    files = [write(star(counts["a"], 0), "a.tab"), write(star(counts["b"], 0.5), "b.tab")]
    with pytest.raises(vk.InputError, match="a is reverse .* b is unstranded"):
        vk.read_counts(files)
    same(vk.read_counts(files, strand="unstranded"), counts[["a", "b"]] + 1)


@pytest.mark.parametrize("tool", ["salmon", "kallisto"])
def test_transcripts_are_summed_as_by_tximport(tool):
    data = vk.read_counts(REFERENCE / tool, tx2gene=REFERENCE / "tx2gene.tsv")
    expected = pd.read_csv(REFERENCE / f"tximport_{tool}.tsv", sep="\t")
    pd.testing.assert_frame_equal(data.counts, expected, rtol=1e-12, check_names=False)
    assert data.notes[0].startswith("Left out 1 transcript(s)")


@pytest.mark.parametrize("library", [None, "full-length"])
def test_gene_estimates_are_corrected_as_by_tximport(library, tmp_path):
    expected = pd.read_csv(REFERENCE / "tximport_rsem.tsv", sep="\t")
    names = {"gene_id": "Name", "effective_length": "EffectiveLength", "expected_count": "NumReads"}
    for sample in "abc":
        table = pd.read_csv(REFERENCE / "rsem" / f"{sample}.genes.results", sep="\t").rename(columns=names)
        (tmp_path / sample).mkdir()
        table.drop(columns="transcript_id(s)").to_csv(tmp_path / sample / "quant.genes.sf", index=False)
    for folder in (REFERENCE / "rsem", tmp_path):
        data = vk.read_counts(folder, library=library)
        pd.testing.assert_frame_equal(data.counts, expected, rtol=1e-12, check_names=False)


def test_tags_are_not_corrected_for_length():
    data = vk.read_counts(REFERENCE / "salmon", tx2gene=REFERENCE / "tx2gene.tsv", library="three-prime")
    expected = pd.read_csv(REFERENCE / "tximport_three_prime.tsv", sep="\t")
    pd.testing.assert_frame_equal(data.counts, expected, rtol=1e-12, check_names=False)
    assert "not corrected" in data.notes[-1]


def test_a_gdc_download(counts, sheet, write, same, tmp_path):
    for sample, column in counts.items():
        table = pd.DataFrame(
            {"unstranded": column, "stranded_first": column // 2, "stranded_second": column // 2}
        )
        write("# gene-model\n" + tsv(table), f"gdc/id-{sample}/{ord(sample)}x{sample}.star_gene_counts.tsv")
    write("id\tnotes\n1\tA remark\n", "gdc/id-b/annotations.txt")
    sheet = sheet.assign(sample="id-" + sheet["sample"]).rename(columns={"sample": "File ID"})
    for source in ("gdc", "gdc/*/*"):
        same(vk.read_counts(tmp_path / source, sheet), counts.add_prefix("id-"))


def test_mirdeep_lists_a_mirna_under_each_precursor(write):
    header = "#miRNA\tread_count\tprecursor\ttotal\tS01\tS02\tS01(norm)\tS02(norm)\n"
    rows = [
        "let-7a\t90\tp1\t90\t40\t50\t1.5\t2",
        "let-7a\t93\tp2\t93\t41\t52\t1.5\t2",
        "miR-1\t9\tp3\t9\t4\t5\t1\t2",
    ]
    data = vk.read_counts(write(header + "\n".join(rows)))
    assert data.counts.to_dict("list") == {"S01": [41, 4], "S02": [52, 5]}


def test_what_a_run_wrote_is_not_read_back(counts, write, same, tmp_path):
    for sample, column in counts.items():
        write(tsv(column, header=False), f"{sample}.txt")
    for folder in (tmp_path, tmp_path / "out"):
        with staged(folder) as new:
            (new / "tables").mkdir()
            for name in ("log_cpm.tsv", "tables/x.tsv"):
                (new / name).write_text(tsv(counts), encoding="utf-8")
    for source in (tmp_path, tmp_path / "*", sorted(tmp_path.glob("[!.]*"))):
        same(vk.read_counts(source), counts)


def test_samples_left_out_do_not_affect_gene_lengths():
    options = {"tx2gene": REFERENCE / "tx2gene.tsv"}
    by_sheet = vk.read_counts(REFERENCE / "salmon", pd.DataFrame({"sample": ["a", "c"]}), **options)
    by_list = vk.read_counts([REFERENCE / "salmon" / name for name in "ac"], **options)
    pd.testing.assert_frame_equal(by_sheet.counts, by_list.counts, check_names=False)
    on_request = vk.read_counts(REFERENCE / "salmon", exclude=["b"], **options)
    pd.testing.assert_frame_equal(on_request.counts, by_list.counts, check_names=False)


def test_a_file_that_the_sheet_names_is_never_skipped(counts, write, same, tmp_path):
    counts.columns = ["source.1", "source.2", "target.1", "target.2", "other.1", "other.2"]
    for sample, column in counts.items():
        write(tsv(column, header=False), f"{sample}.txt")
    write("not counts", "design.txt")
    sheet = pd.DataFrame({"sample": counts.columns})
    data = vk.read_counts(tmp_path, sheet)
    same(data, counts[sorted(counts)])
    assert "Skipped 'design.txt'," in data.notes[0]
    assert len(vk.input_files(tmp_path, sheet)) == 6


def test_the_counts_of_two_tools_are_not_chosen_between(counts, write, tmp_path):
    write(rsem(counts["a"]), "a.genes.results")
    write(star(counts["a"], 0), "a_ReadsPerGene.out.tab")
    with pytest.raises(vk.InputError, match="counts from RSEM and STAR"):
        vk.read_counts(tmp_path)


def test_files_that_name_their_genes_need_no_table(write, tmp_path):
    genes = pd.read_csv(REFERENCE / "tx2gene.tsv", sep="\t", index_col=0)["gene"]
    expected = pd.read_csv(REFERENCE / "tximport_salmon.tsv", sep="\t")
    names = {"Name": "transcript_id", "EffectiveLength": "effective_length", "NumReads": "expected_count"}
    for sample in "abc":
        (path,) = (REFERENCE / "salmon" / sample).glob("quant.sf*")
        table = pd.read_csv(path, sep="\t")
        write(tsv(table, index=False), f"salmon/{sample}/quant.sf")
        write(tsv(table[:20], index=False), f"salmon/{sample}/quant.genes.sf")
        table.insert(1, "gene_id", [genes.get(name) for name in table["Name"]])
        write(tsv(table.rename(columns=names), index=False), f"rsem/{sample}.isoforms.results")
    for data in (vk.read_counts(tmp_path / "rsem"), vk.read_counts(tmp_path / "salmon", tx2gene=genes)):
        pd.testing.assert_frame_equal(data.counts, expected, rtol=1e-12, check_names=False)
    assert len(vk.read_counts(tmp_path / "salmon").counts) == 20


FEATURES = {
    "ensembl.gtf.gz": [
        ("gene", 'gene_id "g1"; gene_name "Abc"; gene_biotype "lncRNA";'),
        ("transcript", 'gene_id "g1"; transcript_id "t1"; gene_name "Abc";'),
        ("exon", 'gene_id "g1"; transcript_id "t1"; exon_number 1;'),
    ],
    "exons.gtf": [("exon", 'transcript_id "t1"; gene_id "g1"; gene_name "Abc"; gene_type "lncRNA"')] * 2,
    "ensembl.gff3": [
        ("gene", "ID=gene:g1;Name=Abc;biotype=lncRNA;gene_id=g1"),
        ("lnc_RNA", "ID=transcript:t1;Parent=gene:g1;Name=Abc-201;biotype=other;transcript_id=t1"),
        ("exon", "Parent=transcript:t1;Name=e1"),
    ],
    "no_gene_id.gff": [
        ("mRNA", "ID=t1;Parent=gene-g1;Name=t1"),
        ("gene", "ID=gene-g1;Name=%41bc;gene_biotype=lncRNA"),
    ],
}


@pytest.mark.parametrize("name", FEATURES)
def test_gtf_and_gff3(name, counts, write):
    lines = ["##version", *(f"2L\tsrc\t{kind}\t1\t90\t.\t+\t.\t{rest}" for kind, rest in FEATURES[name])]
    text = "\r\n".join(lines).encode()
    path = write(gzip.compress(text) if name.endswith(".gz") else text, name)
    genes = vk.read_counts(counts, annotation=path).genes
    assert genes.loc["g1"].to_dict() == {"symbol": "Abc", "biotype": "lncRNA", "chromosome": "2L"}
    assert genes.drop("g1").isna().all(axis=None)
    quant = write("Name\tLength\tEffectiveLength\tTPM\tNumReads\nt1\t90\t50\t1e6\t7\n", "a/quant.sf")
    data = vk.read_counts(quant, tx2gene=path)
    assert (
        data.counts.to_dict() == {"a": {"g1": pytest.approx(7)}} and data.genes.loc["g1", "symbol"] == "Abc"
    )


def test_a_gaf_s_synonyms_never_name_another_gene(write):
    genes = [("AAA1", "GO:0006412", "YAL001C|BBB2|CCC3 like"), ("BBB2", "GO:0007049", "YAL002W")]
    rows = [["SGD", "S1", symbol, "", term, *[""] * 5, names, *["x"] * 4] for symbol, term, names in genes]
    path = write("\n".join(map("\t".join, rows)), "yeast.gaf")
    sets = read_sets(path, lambda names: [name for name in names if name.startswith("YAL")])
    assert sets["translation"] == ["YAL001C"]
    with pytest.raises(vk.InputError, match="GPAD"):
        read_sets(write("!gpa-version: 1.1\nSGD\tS1\tNOT\tGO:0006412\n", "yeast.gpad"), list)


def test_forms_of_the_transcript_table(write, same):
    expected = pd.read_csv(REFERENCE / "tximport_salmon.tsv", sep="\t").round(6)
    known = pd.read_csv(REFERENCE / "tx2gene.tsv", sep="\t")
    named = known.assign(gene_name=known["gene"].str.lower())
    for tx2gene in (
        dict(known.to_numpy()),
        named.set_axis(["target_id", "ens_gene", "gene_name"], axis=1),
        known.assign(tx=known["tx"].str.removesuffix(".1")),
        write(named.iloc[:, ::-1].to_csv(), "reversed.csv"),
        write(tsv(named, header=False, index=False), "no_header.tsv"),
    ):
        data = vk.read_counts(REFERENCE / "salmon", tx2gene=tx2gene)
        pd.testing.assert_frame_equal(data.counts, expected, check_names=False)
    assert data.genes.loc["G03", "symbol"] == "g03"
    for tx2gene, message in [
        (None, "tx2gene="),
        (known[:10], "lacks 30 transcript"),
        ({"NM_1": "x"}, "none of the counted ids"),
    ]:
        with pytest.raises(vk.InputError, match=message):
            vk.read_counts(REFERENCE / "salmon", tx2gene=tx2gene)


def test_options_that_do_not_apply_are_refused(counts):
    for option in ({"tx2gene": {"t": "g"}}, {"strand": "reverse"}):
        with pytest.raises(vk.InputError, match="leave it out"):
            vk.read_counts(counts, **option)


def test_annotation(counts, write):
    counts.index = [f"ENSG{i:011}.4" for i in range(30)]
    path = write("Gene name,Gene stable ID\nNA,ENSG00000000002\nTP53,ENSG00000000001\n", "genes.csv")
    data = vk.read_counts(counts, annotation=path)
    assert list(data.genes["symbol"].fillna("")[:3]) == ["", "TP53", "NA"]
    assert data.notes == ("The gene annotation has nothing on 28 of 30 genes.",)


def test_anndata(counts, sheet, same, tmp_path):
    genes = pd.DataFrame({"gene_name": "x", "n_cells": 3}, counts.index)
    layers = {"counts": csr_matrix(counts.T)}
    data = anndata.AnnData(np.log1p(counts.T.to_numpy()), sheet.set_index("sample"), genes, layers=layers)
    data.write_h5ad(tmp_path / "data.h5ad")
    for source in (data, tmp_path / "data.h5ad"):
        read = vk.read_counts(source)
        same(read, counts)
        assert list(read.samples["group"]) == list(sheet["group"])
        assert list(read.genes) == ["symbol"]


@pytest.mark.parametrize("place", ["raw_counts", "whatever", ".raw"])
def test_anndata_whose_x_was_normalised(place, counts, same):
    raw = anndata.AnnData(counts.T.astype(float))
    for normalised in (np.log1p(raw.X), raw.X * 0.937):
        data = anndata.AnnData(normalised, raw.obs, raw.var)
        if place == ".raw":
            data.raw = raw
        else:
            data.layers[place] = raw.X
        same(vk.read_counts(data), counts)


@pytest.mark.parametrize(
    ("name", "rows", "column"),
    [
        ("htseq/plain.txt", slice(0, -5), 1),
        ("htseq/with_header.tsv", slice(1, -5), 1),
        ("htseq/additional_attr.tsv", slice(0, -5), 3),
        ("htseq_old/WT1.htseq.out", slice(0, -5), 1),
        ("featurecounts/exon.count", slice(3, None), 6),
        ("rsem/ERR188088.genes.results", slice(1, None), 4),
        ("star/ERR458837_subsamp_1ReadsPerGene.out.tab", slice(4, None), 2),
    ],
)
def test_real_files(name, rows, column, formats):
    lines = [line.split("\t") for line in (formats / name).read_text(encoding="utf-8").splitlines()[rows]]
    first_sample = vk.read_counts(formats / name).counts.iloc[:, 0]
    assert first_sample.to_dict() == {line[0]: float(line[column]) for line in lines}


def test_real_folders(formats):
    data = vk.read_counts(formats / "htseq_old", formats / "htseq_old" / "target.txt")
    assert data.samples["group"].to_dict() == {"KO1": "KO", "KO2": "KO", "WT1": "WT", "WT2": "WT"}
    for tool, name, column in [
        ("salmon", "quant.sf", "NumReads"),
        ("kallisto", "abundance.tsv", "est_counts"),
    ]:
        reads = pd.read_csv(formats / tool / "ERR188088" / name, sep="\t", index_col=0)[column]
        data = vk.read_counts(formats / tool, tx2gene={tx: f"g{i // 3}" for i, tx in enumerate(reads.index)})
        assert data.lib_size["ERR188088"] == pytest.approx(reads.sum())


def test_real_files_that_are_not_counts(formats):
    with pytest.raises(vk.InputError, match="every count is 0 in 'samp1'"):
        vk.read_counts(formats / "featurecounts" / "prok_CDS.count")
    microarray = formats / "r_write_table" / "gse14308_expression_matrix.tsv"
    with pytest.raises(vk.InputError, match="log values"):
        vk.read_counts(microarray)
    assert vk.read_log_expression(microarray).values.loc["20090", "GSM357839"] == pytest.approx(16.401942)


def test_a_gap_in_estimates_is_not_blamed_on_their_unit(write):
    rows = [f"t{i}\t900\t{700.5 + i}\t{i + 0.25}\t{i + 0.5}" for i in range(5)]
    text = "\n".join(["Name\tLength\tEffectiveLength\tTPM\tNumReads", *rows, "t5\t900\t700.5\t1.5\t"])
    with pytest.raises(vk.InputError, match="'t5' in sample 'a' is blank; write 0"):
        vk.read_counts(write(text, "a/quant.sf"), tx2gene={f"t{i}": "g" for i in range(6)})


def test_a_zipped_gtf(counts, tmp_path):
    with zipfile.ZipFile(tmp_path / "genes.gtf.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("genes.gtf", '1\t.\tgene\t1\t9\t.\t+\t.\tgene_id "g1"; gene_name "TP53";\n')
    assert vk.read_counts(counts, annotation=tmp_path / "genes.gtf.zip").genes.loc["g1", "symbol"] == "TP53"
