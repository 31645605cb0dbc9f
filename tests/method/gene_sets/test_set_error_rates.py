"""Null counts whose genes move together within sets, as pathways do; and real counts labelled at random."""

import numpy as np
import pandas as pd
import pytest

import voomkit as vk
from voomkit.simulate.planted import planted

N_SETS, SIZE, RUNS = 100, 20, 10
SETS = {f"set{k}": [f"g{k * SIZE + i}" for i in range(SIZE)] for k in range(N_SETS)}
CONTRAST = "group[b] - group[a]"
MODELS = {
    "plain": ("~ group", {}),
    "paired": ("~ donor + group", {}),
    "weighted and robust": ("~ group", {"sample_weights": True, "robust": True}),
    "random block": ("~ group", {"block": "donor"}),
    "trend": ("~ group", {"method": "trend"}),
}


def correlated_counts(seed, model, shift=0.0):
    """Each set shares a factor that is 30% of the biological variance. `shift` raises the first set in b."""
    rng = np.random.default_rng(seed)

    def noise(n):
        shared = rng.normal(size=(N_SETS, n)).repeat(SIZE, axis=0)
        return np.sqrt(0.3) * shared + np.sqrt(0.7) * rng.normal(size=shared.shape)

    samples = pd.DataFrame({"group": list("ab") * 4, "donor": list("ppqqrrss")}, list("ABCDEFGH"))
    biology = noise(8) * ([1, 1, 2, 1, 1, 1, 1, 1] if model == "weighted and robust" else 1)
    if model in ("paired", "random block"):
        biology += noise(4).repeat(2, axis=1)
    biology *= 0.25 * np.sqrt(10 / rng.chisquare(10, (N_SETS * SIZE, 1)))
    biology[:SIZE, 1::2] += shift
    means = rng.lognormal(5.5, 1, (N_SETS * SIZE, 1)) * rng.uniform(0.5, 2, 8) * np.exp(biology)
    genes = [gene for members in SETS.values() for gene in members]
    return vk.Counts(pd.DataFrame(rng.poisson(means), genes, samples.index), samples)


def fit_of(seed, model, shift=0.0):
    formula, options = MODELS[model]
    return vk.analyze(correlated_counts(seed, model, shift), formula, [CONTRAST], **options).fit


@pytest.mark.parametrize("model", MODELS)
def test_error_rates_hold_with_correlated_genes(model):
    fits = [fit_of(seed, model) for seed in range(RUNS)]
    camera = pd.concat(vk.camera(fit, SETS, CONTRAST, correlation=None) for fit in fits)
    roast = pd.concat(vk.roast(fit, SETS, CONTRAST, rotations=399, seed=k) for k, fit in enumerate(fits))
    changed = pd.concat(vk.fry(fit, SETS, CONTRAST) for fit in fits)
    margin = 3 * np.sqrt(0.05 * 0.95 / (N_SETS * RUNS))
    assert (camera["p_value"] <= 0.05).mean() < 0.05 + margin
    assert (changed["p_value"] <= 0.05).mean() == pytest.approx(0.05, abs=margin)
    for column in ("p_value", "p_up", "p_down", "p_mixed"):
        assert (roast[column] <= 0.05).mean() == pytest.approx(0.05, abs=margin)


@pytest.mark.parametrize("block", [{}, {"block": "donor", "correlation": 0.4}], ids=["plain", "block"])
@pytest.mark.parametrize("gaps", ["scattered", "by set"])
def test_error_rates_hold_with_missing_values(gaps, block):
    def fit_with_gaps(seed):
        data, rng = correlated_counts(seed, "random block" if block else "plain"), np.random.default_rng(seed)
        missing = rng.random((N_SETS * SIZE, 8)) < 0.2
        values = vk.cpm(data, log=True).mask(
            missing if gaps == "scattered" else missing[::SIZE].repeat(SIZE, 0)
        )
        return vk.ebayes(vk.lm_fit(values, vk.model_matrix("~ group", data.samples), **block), trend=True)

    fits = [fit_with_gaps(seed) for seed in range(RUNS)]
    margin = 3 * np.sqrt(0.05 * 0.95 / (N_SETS * RUNS))
    for test, least in ((vk.fry, 0.05 - margin), (lambda *given: vk.camera(*given, correlation=None), 0)):
        p = pd.concat(test(fit, SETS, CONTRAST) for fit in fits)["p_value"]
        assert p.notna().all() and least < (p <= 0.05).mean() < 0.05 + margin


def test_assuming_independence_fails_on_the_same_data():
    assert (vk.camera(fit_of(0, "plain"), SETS, CONTRAST, correlation=0)["p_value"] < 0.05).mean() > 0.25


@pytest.mark.parametrize("model", MODELS)
def test_a_changed_set_is_found_in_the_right_direction(model):
    fit = fit_of(0, model, shift=1)
    for table in (vk.camera(fit, SETS, CONTRAST), vk.roast(fit, SETS, CONTRAST, rotations=999)):
        assert (table.index[0], table["direction"].iloc[0]) == ("set0", "up")


@pytest.mark.parametrize(
    ("design", "block"),
    [({"sizes": (4, 30), "noise": 1}, None), ({"sizes": (6, 6), "repeats": 3}, "subject")],
    ids=["a noisier small group", "blocks"],
)
def test_the_stricter_variance_holds_on_real_counts_where_the_pooled_one_fails(dataset, design, block):
    people = dataset("nigerian")
    people = people.subset(genes=people.counts.index[vk.filter_by_expr(people, "sex")][::20])
    # One correlation suits well-read genes least, and small sets vary least from draw to draw.
    well_read = people.counts.sum(axis=1).nlargest(200).index
    sets = {f"set{k}": well_read[k::100] for k in range(100)}
    rates = []
    for seed in range(15):
        study = planted(seed, data=people, share=0, **design)
        result = vk.analyze(study.data, study.formula, {"c": study.contrast}, block=block, gene_sets=sets)
        given, table = (result.fit, sets, study.contrast), result.gene_sets["c"]
        p = {"fry": table["fry_p_value"], "camera": table["p_value"], "pooled": vk.fry(*given)["p_value"]}
        p["roast"] = vk.roast(*given, 99, variance="auto")["p_value"]
        rates.append((pd.DataFrame(p) <= 0.05).mean())
    rates = pd.DataFrame(rates)
    least = rates.mean() - 3 * rates.sem()  # sets move together, so the error comes from the draws
    assert (least.drop("pooled") < 0.05).all() and least["pooled"] > 0.05


@pytest.mark.parametrize(("sizes", "noisy"), [((3, 30), "A"), ((5, 5, 5), "C")], ids=["inside", "outside"])
def test_a_changed_set_is_found_despite_a_noisy_group(sizes, noisy):
    """The sandwich alone has 2 df in the first case; the pooled variance is 6 times too large in the second."""
    group = np.repeat(list("ABC")[: len(sizes)], sizes)
    samples, rng = pd.DataFrame({"group": group}).rename("s{}".format), np.random.default_rng(0)
    values = rng.normal(size=(N_SETS * SIZE, len(group))) * np.where(
        group == noisy, 2 if noisy == "A" else 4, 1
    )
    values[: 20 * SIZE, group == "B"] += 1.6 if noisy == "A" else 0.8  # about 6 standard errors for a set
    table = pd.DataFrame(values, [gene for genes in SETS.values() for gene in genes], samples.index)
    fit = vk.ebayes(vk.lm_fit(table, vk.model_matrix("~ group", samples)))
    p = vk.fry(fit, SETS, "group[B] - group[A]", variance="auto")["p_value"][list(SETS)]
    assert (p[:20] < 0.01).mean() > 0.7 and (p[20:] < 0.01).mean() < 0.05
