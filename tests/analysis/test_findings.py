import re
import shlex

import numpy as np
import pandas as pd
import pytest

import voomkit as vk
from voomkit.analysis.findings.samples import Evidence
from voomkit.analysis.findings.swaps import swapped_samples
from voomkit.assignments.experiments import experiment
from voomkit.report.command import plan_from
from voomkit.report.run import analyse, read

AIRWAY = ("~ cell + dex", "dex[trt] - dex[untrt]")
PASILLA = ("~ type + condition", "condition[treated] - condition[untreated]")
SIMULATED = ("~ group", "group[B] - group[A]")


def found(data, formula, contrast, **options):
    return {finding.kind: finding for finding in vk.findings(vk.analyze(data, formula, contrast, **options))}


def with_counts(data, counts):
    return vk.Counts(counts, data.samples)


def relabelled(data, column, **labels):
    sheet = data.samples.copy()
    sheet.loc[list(labels), column] = list(labels.values())
    return data.replace(samples=sheet)


@pytest.fixture(scope="module")
def clean():
    return vk.simulate.law_2014(0, n_genes=4000, replicates=4, n_de=400, fold_change=4).data


@pytest.mark.parametrize("options", [{}, {"method": "trend"}, {"sample_weights": True}, {"lfc": 1}])
def test_airway_is_clean(airway, options):
    assert not found(airway, *AIRWAY, **options)


def test_pasilla_is_clean():
    assert not found(vk.datasets.pasilla(), *PASILLA)


@pytest.mark.parametrize(
    ("name", "formula", "contrast"),
    [
        ("nigerian", "~ sex", "sex[male] - sex[female]"),
        ("bottomly", "~ batch + strain", "strain[DBA/2J] - strain[C57BL/6J]"),
        ("drosophila", "~ poly(hours, 2)", "poly(hours, 2)"),
        ("seqc", "~ rna", "rna[A] - rna[B]"),
    ],
)
def test_published_data_are_clean(dataset, name, formula, contrast):
    findings = found(dataset(name), formula, contrast, separate_libraries=name == "seqc")
    assert list(findings) == (
        ["normalisation"] if name in ("drosophila", "seqc") else []
    )  # most genes change


@pytest.mark.parametrize("replicates", [2, 3, 8])
def test_simulations_are_clean_also_with_unrelated_columns(replicates):
    for seed in range(8):
        data = vk.simulate.law_2014(seed, n_genes=3000, replicates=replicates, fold_change=4).data
        rng, n = np.random.default_rng(seed), 2 * replicates
        extras = {"rin": rng.uniform(7, 10, n), "sex": rng.permutation(["f", "m"] * replicates)}
        assert not found(data.replace(samples=data.samples.assign(**extras)), *SIMULATED)


def test_random_groups_of_real_people_are_not_called_swapped(dataset):
    nigerian = dataset("nigerian")
    women = nigerian.subset(samples=nigerian.samples["sex"] == "female")
    for seed in range(10):
        assert "swap" not in found(vk.simulate.random_split(seed, data=women).data, *SIMULATED)


@pytest.mark.parametrize("untreated", ["SRR1039508", "SRR1039512"])
def test_swap_within_and_across_subjects(airway, untreated):
    swapped = relabelled(airway, "dex", **{untreated: "trt", "SRR1039509": "untrt"})
    finding = found(swapped, *AIRWAY)["swap"]
    assert set(finding.samples) == {untreated, "SRR1039509"}
    assert f"{untreated} is listed as dex trt, but its expression is that of untrt" in finding.detail


def test_one_wrong_label(clean):
    assert found(relabelled(clean, "group", A2="B"), *SIMULATED)["swap"].samples == ("A2",)


def test_swap_in_a_cohort_where_few_genes_differ(dataset):
    data = dataset("nigerian")
    man, woman = (data.samples.index[data.samples["sex"] == sex][0] for sex in ("male", "female"))
    findings = found(
        relabelled(data, "sex", **{man: "female", woman: "male"}), "~ sex", "sex[male] - sex[female]"
    )
    assert set(findings["swap"].samples) == {man, woman}


def test_outlier_is_the_noisy_one_of_its_pair(airway):
    counts = airway.counts.copy()
    counts["SRR1039513"] *= 2 ** np.random.default_rng(0).normal(0, 1.5, len(counts))
    findings = found(with_counts(airway, counts.round()), *AIRWAY)
    assert findings["outlier"].samples == ("SRR1039513",)
    assert "swap" not in findings


def test_an_outlier_of_another_kind_is_put_down_to_its_column(airway):
    counts = airway.counts.copy()
    counts["SRR1039513"] *= 2 ** np.random.default_rng(0).normal(0, 1.5, len(counts))
    data = with_counts(airway, counts.round())
    sheet = data.samples.assign(rin=np.arange(8) / 3 + 7, kit="polyA")
    for sample, is_named in [("SRR1039513", True), ("SRR1039508", False)]:
        odd = relabelled(data.replace(samples=sheet), "kit", **{sample: "ribozero"})
        text = " ".join(repr(found(odd, *AIRWAY)["outlier"]).split())
        assert ("likely cause is the sheet's column kit" in text) == is_named
        assert not re.search("ribozero|polyA|column rin", text)


def test_a_lone_sample_of_another_cell_type_is_an_outlier_and_no_subject(dataset):
    data = dataset("mammary")
    group = data.samples["group"]
    lone = group.index[group == "luminal.virgin"][0]
    data = data.subset(samples=[*group.index[group.isin(["basal.virgin", "basal.pregnant"])], lone])
    findings = found(data, "~ stage", "stage[pregnant] - stage[virgin]")
    assert findings["outlier"].samples == (lone,) and "column cell" in findings["outlier"].detail
    assert "omitted column" not in findings


def test_a_cell_type_is_named_though_the_other_group_has_it_too(dataset):
    data = dataset("mammary")
    group = data.samples["group"]
    lone = [group.index[group == name][0] for name in ("luminal.virgin", "basal.pregnant")]
    data = data.subset(samples=[*group.index[group.isin(["basal.virgin", "luminal.pregnant"])], *lone])
    data = data.replace(samples=data.samples[["stage", "cell"]])
    outlier = found(data, "~ stage", "stage[pregnant] - stage[virgin]")["outlier"]
    assert set(outlier.samples) <= set(lone) and "column cell" in outlier.detail


def test_a_column_that_the_replicates_share_is_not_blamed_for_their_difference():
    data = vk.datasets.pasilla().subset(samples=["untreated1", "untreated2", "treated2", "treated3"])
    assert "column type" not in found(data, "~ condition", PASILLA[1])["outlier"].detail


def test_two_outliers_do_not_mask_each_other():
    data = vk.simulate.liu_2015(0, n_genes=3000, replicates=5, noise=10, noisy=["A1", "B2"]).data
    data = data.replace(samples=data.samples[["group"]])
    assert set(found(data, *SIMULATED)["outlier"].samples) == {"A1", "B2"}


def test_shallow_sample_is_not_also_an_outlier(clean):
    thin = np.random.default_rng(0).binomial(clean.counts["B1"].astype(int), 0.02)
    findings = found(with_counts(clean, clean.counts.assign(B1=thin)), *SIMULATED)
    assert findings["shallow"].samples == ("B1",)
    assert "outlier" not in findings


def test_sample_copied_into_another_group(airway):
    counts = airway.counts.assign(
        SRR1039513=airway.counts["SRR1039508"] + (airway.counts.index.str[-1] == "0")
    )
    assert set(found(with_counts(airway, counts), "~ dex", AIRWAY[1])["copies"].samples) == {
        "SRR1039508",
        "SRR1039513",
    }


def test_one_gene_takes_most_reads(clean):
    counts = clean.counts.copy()
    counts.iloc[0, 0] = 3 * counts.iloc[:, 0].sum()
    assert found(with_counts(clean, counts), *SIMULATED)["composition"].samples == ("A1",)


def test_omitted_real_batches(airway):
    assert 'formula="~ dex + cell"' in found(airway, "~ dex", AIRWAY[1])["omitted column"].advice
    assert list(found(vk.datasets.pasilla(), "~ condition", PASILLA[1])) == ["omitted column"]
    assert not found(airway, "~ dex", AIRWAY[1], block="cell")
    assert not found(airway, "~ dex", AIRWAY[1], block=airway.samples["cell"])


@pytest.mark.parametrize(
    ("values", "term"), [([1, 2] * 4, "C(day)"), ([0.3, 1.9, 1.2, 0.1, 1.8, 0.2, 0.5, 1.1], "I(day)")]
)
def test_omitted_column_is_named_as_the_design_needs_it(clean, values, term):
    effect = 2 ** np.outer(np.random.default_rng(0).normal(0, 1, len(clean.counts)), values)
    data = vk.Counts((clean.counts * effect).round(), clean.samples.assign(day=values))
    findings = found(data, *SIMULATED)
    assert f'formula="~ group + {term}"' in findings["omitted column"].advice
    assert "omitted column" not in found(data, f"~ group + {term}", SIMULATED[1])


def test_a_strong_balanced_batch_makes_the_p_values_too_large(clean):
    batch = 2 ** np.outer(np.random.default_rng(0).normal(0, 2, len(clean.counts)), [0, 1] * 4)
    assert "p-values" in found(with_counts(clean, (clean.counts * batch).round()), *SIMULATED)


def test_batch_that_is_the_group(clean):
    sheet = clean.samples.assign(seq_batch=list("xxyyzzww"), label=clean.samples["group"])
    findings = vk.findings(vk.analyze(clean.replace(samples=sheet), *SIMULATED))
    assert [finding.title for finding in findings] == [
        "The effect of group cannot be told from that of seq_batch"
    ]


def test_group_of_one(clean):
    assert found(clean.subset(samples=["A1", "A2", "A3", "B1"]), *SIMULATED)["group of one"].samples == (
        "B1",
    )


def test_unfiltered_genes_bend_the_trend(airway):
    assert "dips" in found(airway, *AIRWAY, filter=False, method="trend")["trend"].title


def test_noise_that_rises_with_expression(clean):
    level = np.log2(clean.counts.mean(axis=1) + 1).to_numpy()[:, None]
    noise = np.random.default_rng(0).normal(0, 1, clean.counts.shape) * (level - 8).clip(0) / 3
    assert "rises" in found(with_counts(clean, (clean.counts * 2**noise).round()), *SIMULATED)["trend"].title


def test_uneven_libraries_matter_only_to_limma_trend():
    data = vk.simulate.law_2014(0, n_genes=2000, imbalance=5, fold_change=4).data
    assert "uneven depth" in found(data, *SIMULATED, method="trend")
    assert not found(data, *SIMULATED)


def test_no_hits_is_explained_and_is_no_warning():
    result = vk.analyze(vk.simulate.law_2014(0, n_genes=2000, n_de=0).data, *SIMULATED)
    (finding,) = vk.findings(result)
    assert (finding.kind, finding.is_warning) == ("no hits", False)
    assert f"about {0.05 * len(result.data.counts):.0f} of" in finding.detail


def test_what_the_reader_set_aside(clean):
    data = vk.read_counts(clean.counts, clean.samples.drop("A4"))
    assert "A4" in found(data, *SIMULATED)["reading"].detail


def test_the_smallest_experiment_can_be_checked():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(500, (5, 3)), list("vwxyz"), ["A1", "A2", "B1"])
    sheet = pd.DataFrame({"group": list("AAB"), "note": [None, "", "x"]}, counts.columns)
    assert "group of one" in found(vk.Counts(counts, sheet), *SIMULATED, norm="none")


@pytest.mark.parametrize("spread", [0, 0.2, 0.6])
def test_omitted_patients_within_groups_are_sent_to_block(spread):
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame({"group": np.repeat(["A", "B"], 9), "patient": np.repeat(list("pqrstu"), 3)})
    sheet.index = [f"s{j}" for j in range(18)]
    logs = rng.uniform(5, 11, (600, 1)) + rng.normal(0, spread, (600, 6)).repeat(3, axis=1)
    counts = rng.poisson(2 ** (logs + rng.normal(0, 0.2, logs.shape)))
    data = vk.Counts(pd.DataFrame(counts, [f"g{i}" for i in range(600)], sheet.index), sheet)
    finding = found(data, *SIMULATED).get("omitted column")
    assert ('block="patient"' in finding.advice) if spread else finding is None
    assert "omitted column" not in found(data, *SIMULATED, block="patient")


def subjects(n_subjects, conditions, spread=0.5, effect=1.0, seed=0):
    """Counts for subjects who each have every condition; a fifth of the genes respond to each."""
    rng, k = np.random.default_rng(seed), len(conditions)
    sheet = pd.DataFrame(
        {"donor": np.repeat([f"d{i}" for i in range(n_subjects)], k), "group": conditions * n_subjects}
    )
    sheet.index = [f"s{j:02}" for j in range(len(sheet))]
    logs = rng.uniform(5, 11, (800, 1)) + rng.normal(0, spread, (800, n_subjects)).repeat(k, axis=1)
    logs += np.tile(rng.normal(0, effect, (800, k)) * (rng.random((800, k)) < 0.2), n_subjects)
    counts = rng.poisson(2 ** (logs + rng.normal(0, 0.2, logs.shape)))
    return vk.Counts(pd.DataFrame(counts, [f"g{i}" for i in range(800)], sheet.index), sheet)


def exchanged(data, *pairs):
    labels = data.samples["group"]
    return relabelled(data, "group", **{a: labels[b] for pair in pairs for a, b in (pair, pair[::-1])})


@pytest.mark.parametrize("formula", ["~ donor + group", "~ group"])
@pytest.mark.parametrize(
    ("n_subjects", "conditions", "pairs"),
    [
        (5, "AB", [("s00", "s01"), ("s06", "s07")]),
        (6, "AB", [("s00", "s03"), ("s08", "s11")]),
        (40, "AB", [("s00", "s01"), ("s06", "s07"), ("s70", "s71")]),
        (4, "ABCD", [("s00", "s01"), ("s06", "s07")]),
        (3, "ABC", [("s00", "s01"), ("s04", "s05")]),
    ],
)
def test_several_swaps_name_only_their_samples(formula, n_subjects, conditions, pairs):
    data = subjects(n_subjects, list(conditions), spread=0.3)
    assert "swap" not in found(data, formula, SIMULATED[1])
    finding = found(exchanged(data, *pairs), formula, SIMULATED[1])["swap"]
    assert set(finding.samples) == {name for pair in pairs for name in pair}


@pytest.mark.parametrize("spread", [0.3, 0.8])
@pytest.mark.parametrize(
    ("n_subjects", "conditions", "pairs"),
    [(4, "AB", [("s00", "s03")]), (30, "AB", [("s00", "s03"), ("s08", "s11")]), (4, "ABC", [("s00", "s03")])],
)
def test_tubes_swapped_between_subjects(spread, n_subjects, conditions, pairs):
    data = subjects(n_subjects, list(conditions), spread)
    renamed = {a: b for pair in pairs for a, b in (pair, pair[::-1])}
    findings = vk.findings(
        vk.analyze(with_counts(data, data.counts.rename(columns=renamed)), "~ donor + group", SIMULATED[1])
    )
    assert [set(finding.samples) for finding in findings if finding.samples] == [set(renamed)]


def test_tubes_swapped_between_real_cell_lines(airway):
    counts = airway.counts.rename(columns={"SRR1039508": "SRR1039513", "SRR1039513": "SRR1039508"})
    assert set(found(with_counts(airway, counts), *AIRWAY)["swap"].samples) == {"SRR1039508", "SRR1039513"}


def test_two_real_pairs_of_four_are_not_told_from_the_other_two(airway):
    labels = {"SRR1039508": "trt", "SRR1039509": "untrt", "SRR1039516": "trt", "SRR1039517": "untrt"}
    title = found(relabelled(airway, "dex", **labels), *AIRWAY)["swap"].title
    assert "or else" in title and all(name in title for name in labels)


def test_when_half_are_swapped_either_half_may_be_wrong():
    data = exchanged(subjects(4, list("ABCD"), effect=3), ("s06", "s07"), ("s10", "s11"))
    finding = found(data, "~ donor + group", SIMULATED[1])["swap"]
    assert finding.title == "Samples s06, s07, s10 and s11 may be swapped, or else s02, s03, s14 and s15"


def test_a_real_batch_stronger_than_the_treatment_is_no_swap():
    data = subjects(4, list("AB"), spread=0)
    batch = 2 ** np.outer(np.random.default_rng(1).normal(0, 1.5, 800), np.arange(8) < 4)
    assert "swap" not in found(vk.Counts((data.counts * batch).round(), data.samples[["group"]]), *SIMULATED)


def test_a_design_from_a_reordered_sheet(airway):
    order = airway.samples.index[[1, 0, 2, 3, 4, 5, 6, 7]]
    assert not found(airway, vk.model_matrix(AIRWAY[0], airway.samples.loc[order]), AIRWAY[1])
    wrong = relabelled(airway, "dex", SRR1039508="trt", SRR1039509="untrt").samples.loc[order]
    assert set(found(airway, vk.model_matrix(AIRWAY[0], wrong), AIRWAY[1])["swap"].samples) == set(order[:2])


@pytest.mark.parametrize(("formula", "contrast"), [("~ arm", "arm[x] - arm[y]"), ("~ I(age)", "age")])
@pytest.mark.parametrize("step", [1, 37])
def test_numbered_subjects_are_subjects(formula, contrast, step):
    data = subjects(16, list("AB"), effect=0)
    number = np.arange(32) // 2
    sheet = pd.DataFrame(
        {"plant": 5000 + step * number, "arm": np.where(number % 2, "x", "y"), "age": number * 7 % 5}
    )
    result = vk.analyze(data.replace(samples=sheet.set_axis(data.samples.index)), formula, contrast)
    assert 'block="plant"' in vk.findings(result)[0].advice
    assert "--block plant." in vk.findings(result, flags=True)[0].advice


@pytest.mark.parametrize(
    ("days", "term"),
    [(np.arange(16), "C(day)"), (pd.date_range("2024-01-01", periods=16).astype(str), "day")],
)
def test_many_numbered_or_dated_batches_are_batches(days, term):
    data = subjects(16, list("AB"))
    sheet = data.samples[["group"]].assign(day=days.repeat(2))
    assert (
        f'formula="~ group + {term}"'
        in found(data.replace(samples=sheet), *SIMULATED)["omitted column"].advice
    )


def test_no_hits_with_many_small_p_values_is_a_warning():
    rng = np.random.default_rng(0)
    names = [f"s{j}" for j in range(6)]
    # Every gene has t = 2.3, so none has a p-value small enough for an FDR of 1%.
    values = rng.uniform(3, 9, (400, 1)) + 0.3 * (
        np.tile([-1, 0, 1], 2) + 1.9 * np.repeat([0, 1], 3)
    ) * rng.choice([-1, 1], (400, 1))
    data = vk.read_log_expression(
        pd.DataFrame(values, columns=names).add_prefix("g", axis=0),
        pd.DataFrame({"group": list("AAABBB")}, names),
    )
    result = vk.analyze(data, *SIMULATED, values="log2", recentre=False, variance="pooled")
    findings = vk.findings(result, fdr=0.01)
    assert [f.title for f in findings if f.kind == "no hits" and f.is_warning] == [
        "No gene is significant for group[B] - group[A], though many look changed"
    ]


def test_log_values_with_gaps_in_every_gene(clean):
    logs = vk.cpm(clean.subset(genes=vk.filter_by_expr(clean, "group")), log=True)
    logs = logs.mask(np.arange(len(logs))[:, None] % 8 == np.arange(8))
    for sheet, expected in ((clean.samples, []), (relabelled(clean, "group", A2="B").samples, [("A2",)])):
        findings = found(vk.read_log_expression(logs, sheet), *SIMULATED, values="log2")
        assert [finding.samples for finding in findings.values() if finding.samples] == expected


def test_an_unrecorded_batch_that_costs_hits(dataset):
    data = dataset("bottomly")
    data, strains = data.replace(samples=data.samples[["strain"]]), "strain[DBA/2J] - strain[C57BL/6J]"
    assert 'hidden_factors="auto"' in found(data, "~ strain", strains)["hidden factor"].advice
    assert not found(data, "~ strain", strains, hidden_factors="auto")


def test_a_column_that_others_imply_is_named(clean):
    sheet = clean.samples.assign(dose=[0.5, 1.5, 2.5, 4] * 2)
    findings = found(
        clean.replace(samples=sheet.assign(mg=1000 * sheet["dose"])), "~ dose + I(mg) + group", SIMULATED[1]
    )
    assert "I(mg)" in findings["dropped column"].detail


def test_findings_need_an_analysis(clean):
    with pytest.raises(vk.InputError, match="result of analyze"):
        vk.findings(vk.analyze(clean, *SIMULATED).fit)


def test_a_swap_across_two_factors_at_once():
    planted = experiment(np.random.default_rng(0), "x", "airway", {"g": ("a", "b"), "t": ("c", "d")}, "swap")
    assert list(found(planted.data, "~ g * t", "g:t")["swap"].samples) == planted.culprit


def test_under_a_block_a_column_must_matter_beyond_the_subjects():
    data = subjects(12, list("ABC"), effect=0)
    number = np.arange(36) // 3
    sheet = data.samples.assign(
        arm=np.where(number < 6, "x", "y"),
        age=np.array([30, 30, 41, 52, 33, 38, 47, 47, 60, 25, 71, 64])[number],
        visit=[f"{n}-{j % 3 > 0}" for j, n in enumerate(number)],
        site=np.where(number % 2, "north", "south"),
    )
    shift = 2 ** np.outer(np.random.default_rng(1).normal(0, 1, 800), number % 2)
    data = vk.Counts((data.counts * shift).round(), sheet)
    warnings = vk.findings(vk.analyze(data, "~ arm", "arm[x] - arm[y]", block="donor"))
    titles = [finding.title for finding in warnings if finding.kind == "omitted column"]
    assert titles == ["Samples differ by site, which is not in the design"]


def study(sheet, *effects, n_genes=1500):
    """Counts for a sheet. Each effect is one value a sample, the SD of its log2 slopes, and the genes it acts in."""
    rng, sheet = np.random.default_rng(0), pd.DataFrame(sheet).add_prefix("s", axis=0)
    logs = rng.uniform(5, 11, (n_genes, 1)) + rng.normal(0, 0.2, (n_genes, len(sheet)))
    for values, sd, fraction in effects:
        columns = np.reshape(np.asarray(values, dtype=float), (len(sheet), -1))
        acts = rng.random((n_genes, 1)) < fraction
        logs += acts * rng.normal(0, sd, (n_genes, columns.shape[1])) @ columns.T
    counts = pd.DataFrame(rng.poisson(2**logs), columns=sheet.index).add_prefix("g", axis=0)
    return vk.Counts(counts, sheet)


def each(labels):
    return pd.get_dummies(pd.Series(labels))


@pytest.mark.parametrize(("sd", "fraction"), [(1, 0.15), (1.5, 0.3)])
def test_a_recorded_batch_is_named_in_place_of_a_swap(sd, fraction):
    data = study({"group": list("AABB"), "rep": [1, 2, 1, 2]}, ([0, 1, 0, 1], sd, fraction))
    findings = found(data, *SIMULATED)
    assert "swap" not in findings and "+ C(rep)" in findings["omitted column"].advice


def test_the_search_for_swaps_tries_the_sheet_s_columns_itself():
    batch = [0, 0, 0, 1, 1, 1, 1, 0]
    data = study({"group": list("AAAABBBB"), "day": np.array(["x", "y"])[batch]}, (batch, 2, 0.1))
    assert "swap" in found(data.replace(samples=data.samples[["group"]]), *SIMULATED)
    result = vk.analyze(data, *SIMULATED)
    (finding,) = swapped_samples(result, Evidence.of(result))
    assert finding.title == "Samples differ by day, which is not in the design"


def test_genes_that_follow_the_labels_tell_an_unrecorded_batch_from_a_swap():
    sheet, batch = {"group": list("AAABBB")}, ([0, 0, 1, 0, 1, 1], 1, 0.5)
    assert "swap" in found(study(sheet, batch), *SIMULATED)
    assert "swap" not in found(study(sheet, batch, ([0, 0, 0, 1, 1, 1], 1, 0.05)), *SIMULATED)


def test_real_pairs_of_biopsies_are_not_called_swapped(dataset):
    muscle = dataset("muscle")
    sheet = muscle.samples[muscle.samples["time"] != "post"]
    men = sheet["subject"][sheet["subject"].duplicated()].to_numpy()
    for five in men[:35].reshape(7, 5):
        data = muscle.subset(samples=list(sheet.index[sheet["subject"].isin(five)]))
        assert "swap" not in found(data, "~ subject + time", "time[rec] - time[basal]", variance="pooled")


@pytest.mark.parametrize("repeats", [2, 3])
def test_time_under_other_names_is_at_most_one_note(repeats):
    hours = np.tile([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 36, 48], repeats)
    sheet = {"hours": hours, "step": np.tile(range(12), repeats), "label": [f"{h} h" for h in hours]}
    data = study(sheet | {"phase": np.where(hours < 5, "early", "late")}, (each(hours), 0.3, 1))
    findings = vk.findings(vk.analyze(data, "~ ns(hours, 3)", "ns(hours, 3)"))
    assert [(f.kind, f.is_warning) for f in findings if f.kind != "no hits"] == [("lack of fit", False)]


def test_donors_whose_ages_all_differ_are_still_donors():
    donors = np.repeat(list("pqrstuvw"), 3)
    data = study({"donor": donors, "age": np.repeat(np.arange(8) * 5.5 + 20, 3)}, (each(donors), 0.4, 1))
    assert 'block="donor"' in found(data, "~ age", "age")["omitted column"].advice


def test_a_group_of_one_outside_the_contrast_is_no_warning():
    data = study({"group": list("AAABBBC")}, ([0, 0, 0, 1, 1, 1, 0], 1, 0.1))
    assert not found(data, *SIMULATED)
    assert found(data, "~ group", "group[C] - group[B]")["group of one"].samples == ("s6",)


@pytest.mark.parametrize("columns", [["age", "patient"], ["age"]])
def test_age_is_never_advised_as_groups(columns):
    patients = np.repeat(list("pqrstuvw"), 2)
    sheet = {
        "group": list("AB") * 8,
        "patient": patients,
        "age": np.repeat([34, 61, 47, 29, 55, 70, 47, 38], 2),
    }
    data = study(sheet, (each(patients), 0.5, 1))
    findings = vk.findings(vk.analyze(data.replace(samples=data.samples[["group", *columns]]), *SIMULATED))
    (advice,) = (finding.advice for finding in findings if finding.kind == "omitted column")
    assert ('"~ group + patient"' if "patient" in columns else "add a column that names them") in advice


@pytest.mark.parametrize("groups", ["AB" * 6, "AAAAAABBBBBB"])
def test_findings_name_an_unused_column_and_never_quote_it(groups):
    names = np.repeat(["Ada Quill", "Bo Marsh", "Cy Fenn", "Di Roake", "Ed Lyle", "Flo Garth"], 2)
    born = np.repeat([f"19{year}-03-14" for year in (51, 62, 73, 84, 95, 46)], 2)
    for private in ({"patient_name": names}, {"date_of_birth": born}):
        data = study({"group": list(groups), **private}, (each(names), 0.5, 1))
        text = " ".join(str(vars(f)) for f in vk.findings(vk.analyze(data, *SIMULATED), flags=True))
        assert all(name in text for name in private)
        assert not any(value in text for value in [*names, *born, "1951"])


TREATED = (np.arange(12) >= 6, 1, 0.1)
GROUPS = {"group": list("AAAAAABBBBBB")}
FORMULA, WORDS = ["--design", SIMULATED[0], "--contrast", SIMULATED[1]], ["--compare", "B vs A"]


def with_batch():
    days = [1, 2, 3] * 4
    return study(GROUPS | {"prep day": days, "sex": list("ffmm") * 3}, TREATED, (each(days), 0.5, 1))


def with_slope():
    rin = np.random.default_rng(0).uniform(6, 10, 12).round(2)
    return study(GROUPS | {"RIN": rin}, TREATED, (rin - 8, 0.4, 1))


def with_litters():
    litters = np.repeat(list("pqrstu"), 2)
    return study(GROUPS | {"litter id": litters}, TREATED, (each(litters), 0.4, 1))


def with_a_few_birthdays():
    donors = np.r_[0:30, 0:15]
    ages = np.random.default_rng(0).integers(20, 70, 30)[donors] + (np.arange(45) > 41)
    return study({"donor": [f"D{n}" for n in donors], "age": ages}, (each(donors), 0.5, 1), n_genes=400)


def with_unrecorded_batch():
    return study(GROUPS, (TREATED[0], 0.6, 0.4), ([0, 1] * 6, 0.5, 1))


def with_outlier():
    return study(GROUPS, TREATED, (np.arange(12) == 3, 1, 1))


def with_counts_of(**columns):
    data = study(GROUPS, TREATED)
    return with_counts(data, data.counts.assign(**columns))


def with_shallow_sample():
    return with_counts_of(s3=lambda c: np.random.default_rng(0).binomial(c["s3"].astype(int), 0.05))


def with_copy():
    return with_counts_of(s7=lambda c: c["s0"] + (np.arange(len(c)) % 7 == 0))


def with_rare_genes():
    data, rng = study(GROUPS, TREATED), np.random.default_rng(0)
    means = 2 ** rng.uniform(-5, 5, (3000, 1))
    rare = pd.DataFrame(rng.poisson(means, (3000, 12)), columns=data.counts.columns).add_prefix("r", axis=0)
    return with_counts(data, pd.concat([data.counts, rare]))


def with_quiet_low_counts():
    noise = np.random.default_rng(1).normal(0, 0.8, (1500, 12))
    data = study(GROUPS, TREATED)
    data = with_counts(
        data, (data.counts * 2 ** (noise * (data.counts.mean(axis=1) < 300).to_numpy()[:, None])).round()
    )
    rng = np.random.default_rng(0)
    steady = rng.binomial(rng.integers(13, 25, (400, 1)), 0.97, (400, 12))
    low = pd.DataFrame(steady, columns=data.counts.columns).add_prefix("low", axis=0)
    return with_counts(data, pd.concat([data.counts, low]))


def with_most_genes_changed():
    data = study(GROUPS, (TREATED[0], 1.5, np.arange(1500)[:, None] >= 60))
    return with_counts(data, data.counts.rename({f"g{i}": f"ERCC-{i:05}" for i in range(60)}))


def with_many_genes_down():
    data = study(GROUPS)
    falls = np.outer(np.linspace(0.5, 1.5, 1500) * (np.arange(1500) % 10 < 3), TREATED[0])
    return with_counts(data, (data.counts * 2**-falls).round())


@pytest.mark.parametrize(
    ("kind", "make", "asked", "advised"),
    [
        ("omitted column", with_batch, FORMULA, ['--design "~ group + C(prep day)"']),
        (
            "omitted column",
            with_batch,
            [*FORMULA, "--hidden-factors", "1"],
            ['--design "~ group + C(prep day)"'],
        ),
        (
            "omitted column",
            with_batch,
            [*WORDS, "--adjust", "sex"],
            ['--adjust sex --adjust "prep day: groups"'],
        ),
        ("omitted column", with_slope, FORMULA, ['--design "~ group + I(RIN)"']),
        ("omitted column", with_slope, WORDS, ['--adjust "RIN: slope"']),
        ("omitted column", with_litters, FORMULA, ['--block "litter id"']),
        ("omitted column", with_litters, WORDS, ['--subject "litter id"']),
        (
            "omitted column",
            with_litters,
            [*WORDS, "--hidden-factors", "1"],
            ['--subject "litter id" and --hidden-factors 0'],
        ),
        (
            "omitted column",
            with_a_few_birthdays,
            ["--design", "~ I(age)", "--contrast", "age"],
            ["--block donor"],
        ),
        ("omitted column", with_a_few_birthdays, ["--compare", "age"], ["--subject donor"]),
        ("hidden factor", with_unrecorded_batch, WORDS, ["--hidden-factors auto"]),
        ("outlier", with_outlier, WORDS, ["--exclude s3", "--sample-weights"]),
        ("shallow", with_shallow_sample, WORDS, ["--exclude s3"]),
        ("copies", with_copy, WORDS, ["--exclude s7"]),
        ("uneven depth", with_shallow_sample, [*WORDS, "--method", "trend"], ["--method voom"]),
        ("trend", with_rare_genes, [*WORDS, "--method", "trend", "--no-filter"], ["--filter"]),
        ("trend", with_quiet_low_counts, WORDS, ["--min-count N"]),
        ("normalisation", with_most_genes_changed, WORDS, ['--control-genes "ERCC-*"']),
        ("normalisation", with_many_genes_down, WORDS, ["--no-recentre"]),
    ],
)
def test_advice_runs_as_printed_and_removes_the_finding(tmp_path, kind, make, asked, advised):
    data = make()
    data.counts.to_csv(tmp_path / "counts.csv", index_label="gene")
    data.samples.to_csv(tmp_path / "samples.csv", index_label="sample")

    def report(words):
        files = [str(tmp_path / "counts.csv"), "--samples", str(tmp_path / "samples.csv")]
        (settings,) = plan_from([*files, *words]).analyses.values()
        return [finding for finding in analyse(settings, read(settings)).findings if finding.kind == kind]

    (finding,) = report(asked)
    printed = [
        flags.strip() for flags in re.findall(r'(?:--[a-z-]+(?: "[^"]*"| \w+)?(?: and)? ?)+', finding.advice)
    ]
    assert [re.sub(r"(?<=--min-count )\d+", "N", flags) for flags in printed] == advised
    for remedy in (shlex.split(flags.replace(" and ", " ")) for flags in printed):
        replaced = [
            i + k for i, word in enumerate(asked) if word in remedy and word[0] == "-" for k in (0, 1)
        ]
        kept = [word for i, word in enumerate(asked) if i not in replaced]
        assert all(finding.is_warning and not left.is_warning for left in report([*kept, *remedy]))
