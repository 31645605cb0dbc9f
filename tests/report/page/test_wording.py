import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from report_helpers import read_table, run_of, write_experiment

import voomkit as vk
from voomkit.report.page.comparisons import comparisons, wording
from voomkit.report.page.methods import COLUMNS, methods
from voomkit.report.page.page import page


def words_of(run):
    main = page(run).partition("<main>")[2].partition("</main>")[0]
    return " ".join(unescape(re.sub("<.*?>", "", main)).split())


@pytest.mark.parametrize(
    ("text", "title", "up"),
    [
        ("geno[KO] - geno[WT]", "geno: KO vs WT", "higher in KO"),
        ("-geno[KO] + geno[WT]", "geno: WT vs KO", "higher in WT"),
        ("geno[KO] - (geno[WT] + geno[het]) / 2", "geno: KO vs the average of WT and het", "higher in KO"),
        ("geno[KO]:drug[y] - drug[n]:geno[KO]", "geno and drug: KO + y vs KO + n", "higher in KO + y"),
        (
            "(geno[KO]:drug[y] - geno[KO]:drug[n]) - (geno[WT]:drug[y] - geno[WT]:drug[n])",
            "Effect of drug (y vs n): KO vs WT",
            "with a more positive response in KO",
        ),
        ("age", "Trend with age", "rising with age"),
        ("I(day)", "Trend with day", "rising with day"),
        ("week[2] - week[0]", "week: 2 vs 0", "higher in week 2"),
        ("geno[KO]:age - geno[WT]:age", "Slope of age: KO vs WT", "with a more positive slope in KO"),
        ("-age", "-age", "above zero"),
        ("2 * geno[KO] - 2 * geno[WT]", "2 * geno[KO] - 2 * geno[WT]", "above zero"),
        ("geno", "geno: any difference", ""),
        ("geno:drug", "Interaction of geno and drug", ""),
    ],
)
def test_contrasts_in_words(text, title, up):
    sheet = pd.DataFrame(
        {"geno": ["KO", "WT", "het"] * 6, "drug": ["y", "n"] * 9, "age": np.arange(18) ** 1.5}
    )
    design = vk.model_matrix(
        "~ geno * drug + geno * age + I(day) + C(week)",
        sheet.assign(day=np.arange(18) % 5, week=np.arange(18) // 7),
    )
    words = wording(design.contrast(text), design.variables, [])
    assert (words.title, words.up) == (title, up)


def test_methods_say_and_cite_only_what_ran(tmp_path):
    given = write_experiment(tmp_path)
    options = {
        "method": "trend",
        "block": "subject",
        "robust": True,
        "lfc": 0.5,
        "sample_weights": True,
        "norm": "RLE",
    }
    plain, full = (
        methods(run_of(given)),
        methods(run_of(given | options | {"gene_sets": str(tmp_path / "sets.gmt")})),
    )
    for word in (
        "limma-trend",
        "same subject",
        "robust",
        "TREAT",
        "REML",
        "RLE",
        "CAMERA",
        "FRY",
        "stricter",
    ):
        assert word in full.text and word not in plain.text
    for word in ("precision weights", "TMM"):
        assert word in plain.text and word not in full.text
    assert (len(plain.references), len(full.references)) == (7, 15)


@pytest.mark.parametrize(
    ("formula", "contrast", "basis"),
    [
        ("~ group", "group[b] - group[a]", "a (4) and b (4); the other 4 help to fit the model."),
        ("~ group + sex", "sex[m] - sex[f]", "f (6) and m (6). The model allows for differences in group."),
        (
            "~ group * sex",
            "sex[m] - sex[f]",
            "f (6) and m (6). The effect is averaged equally over the levels of group.",
        ),
        ("~ age * sex", "sex[m] - sex[f]", "f (6) and m (6). The effect is that at the mean of age."),
        ("~ group * sex", "group[a]:sex[m] - group[a]:sex[f]", "a + f (2) and a + m (2); the other 8 help"),
        ("~ group", "group", "a (4), b (4) and c (4)."),
    ],
)
def test_the_samples_behind_a_comparison(formula, contrast, basis, tmp_path):
    given = write_experiment(tmp_path)
    data = vk.read_counts(given["counts"], pd.read_csv(given["samples"]).assign(sex=list("fm") * 6))
    assert comparisons(vk.analyze(data, formula, contrast), 0.05)[0].basis.startswith(f"Samples: {basis}")


def test_a_stricter_test_that_finds_more_than_limmas_says_so(tmp_path):
    given = write_experiment(tmp_path)
    counts, noisy = read_table(given["counts"]), ["s3", "s6", "s9", "s12"]
    counts[noisy] = (counts[noisy] * np.random.default_rng(0).lognormal(0, 1, (400, 4))).round()
    counts.to_csv(given["counts"], sep="\t")
    run, limmas = run_of(given), run_of(given | {"variance": "pooled"})
    found, usual = (len(each.comparisons[0].hits) for each in (run, limmas))
    assert found > usual and f"it finds {found}, and limma's would find {usual}." in words_of(run)
    assert "below that of limma's test with the noisier samples left out" in methods(run).text
    assert "Despite its name" in words_of(run)
    words = words_of(run_of(write_experiment(tmp_path) | {"variance": "contrast"}))
    assert "below that of limma's test)" in words and "Despite its name" not in words


@pytest.mark.parametrize(
    ("n", "said"), [(1, "it changed twofold or more."), (2, "2 of these changed twofold")]
)
def test_the_summary_of_very_few_hits(n, said, tmp_path):
    given = write_experiment(tmp_path)
    counts = read_table(given["counts"]).iloc[60:]
    counts.iloc[:n, 1:] = [1000, 16_000, 1000] * 4
    counts.to_csv(given["counts"], sep="\t")
    assert f"significant, and {said}" in words_of(run_of(given | {"fdr": 1e-4}))


def test_the_summary_compares_the_hits_with_another_programs(tmp_path):
    given = write_experiment(tmp_path)
    ours = run_of(given).comparisons[0]
    theirs = ours.table[["log_fc", "p_value", "adj_p_value"]] * [2, 1, 1]
    theirs.iloc[:5, 1:], theirs.iloc[-3:, 1:] = 0.9, 0.001
    theirs.set_axis(["log2FoldChange", "pvalue", "padj"], axis=1).to_csv(tmp_path / "DESeq2 & co.csv")
    words = words_of(run_of(given | {"compare_with": str(tmp_path / "DESeq2 & co.csv")}))
    assert (
        f"Compared with DESeq2 & co.csv. Hits at FDR 0.05: {len(ours.hits) - 5} in both; 5 only in" in words
    )
    assert "3 only in DESeq2 & co.csv." in words and "are 2.00 times" in words and str(tmp_path) not in words


def test_methods_say_that_lanes_were_summed(tmp_path):
    given = write_experiment(tmp_path)
    counts = vk.read_counts(given["counts"]).counts.astype(int)
    half = counts.apply(np.random.default_rng(0).binomial, p=0.5)
    half.add_suffix("_L001").join((counts - half).add_suffix("_L002")).to_csv(given["counts"], sep="\t")
    assert "summed 24" in methods(run_of(given)).text


def test_times_with_units_are_plotted_in_order(tmp_path):
    given = write_experiment(tmp_path)
    sheet = pd.read_csv(given["samples"]).assign(time=["12h", "0h", "24h", "6h"] * 3)
    result = vk.analyze(vk.read_counts(given["counts"], sheet), "~ time", "time")
    assert list(comparisons(result, 0.05)[0].groups.cat.categories) == ["0h", "6h", "12h", "24h"]


def test_every_statistic_in_the_tables_has_a_meaning(tmp_path):
    given = write_experiment(tmp_path) | {"contrasts": ["group[b] - group[a]", "group"], "block": "subject"}
    result = run_of(given | {"gene_sets": str(tmp_path / "sets.gmt")}).result
    columns = {name for table in [*result.tables.values(), *result.gene_sets.values()] for name in table}
    obvious = {"symbol", "collection", "n_genes", "direction", "fry_direction", "mean_a", "mean_b", "mean_c"}
    assert columns - obvious <= set(COLUMNS)
