"""The simulated experiments of the papers. Each compares group B with group A.

With the same seed, the same genes change and each gene is as variable, whatever the library sizes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voomkit.errors import InputError, require_choice, require_number, require_whole
from voomkit.inputs.counts import Counts
from voomkit.method.design.design import Design, model_matrix
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.linear_model import lm_fit
from voomkit.simulate.model import MAX_VALUES, Simulation, baseline, generator, negative_binomial, truth_of

Replicates = int | tuple[int, int]


def law_2014(
    seed: int = 0,
    *,
    n_genes: int = 10_000,
    replicates: Replicates = 3,
    n_de: int = 200,
    fold_change: float = 2,
    depth: float = 11e6,
    imbalance: float = 1,
    bcv: float = 0.2,
    dispersions: str = "inverse-chi-square",
) -> Simulation:
    """The design of Law et al. 2014. Half of the `n_de` genes are raised in B, and half in A.

    The dispersion at expected count m is (bcv + 1 / sqrt(m))^2 times a factor for the gene, which is
    40 / chi-square(40), or "log-normal" with SD 0.25. Odd-numbered libraries are `imbalance` times the size
    of even-numbered ones, about a mean of `depth`: 10 gives the paper's 20 and 2 million reads.
    """
    require_choice("distribution of dispersions", dispersions, ["inverse-chi-square", "log-normal"])
    require_number("imbalance", imbalance, 1, 1000)
    rng, samples = generator(seed), _two_groups(replicates, n_genes)
    truth = _changed_genes(rng, n_genes, n_de, fold_change)
    is_log_normal = dispersions == "log-normal"
    factors = rng.lognormal(0, 0.25, n_genes) if is_log_normal else _gene_factors(rng, n_genes, 40)
    mean = _expected(truth, samples, depth) * np.resize([imbalance, 1], len(samples)) * 2 / (imbalance + 1)
    return Simulation.of(negative_binomial(mean, _dispersion(mean, bcv, factors), rng), samples, truth)


def liu_2015(
    seed: int = 0,
    *,
    noise: float = 4,
    noisy: Sequence[str] | None = None,
    noisy_depth: float = 1,
    n_genes: int = 10_000,
    replicates: Replicates = 3,
    n_de: int = 200,
    fold_change: float = 2,
    depth: float = 20e6,
    bcv: float = 0.1,
) -> Simulation:
    """The design of Liu et al. 2015: as `law_2014`, with 5 / chi-square(5) as each gene's factor.

    The `noisy` samples (by default the last) have `noise` times the dispersion and `noisy_depth` times the
    reads of the others. The sample column `noisy` marks them. The default `bcv` is inferred from the power
    that the paper reports: at 0.2, no method finds twofold changes.
    """
    require_number("noise", noise, 1, 1000)
    require_number("noisy_depth", noisy_depth, 0.01, 100)
    rng, samples = generator(seed), _two_groups(replicates, n_genes)
    names = samples.index[-1:] if noisy is None else [noisy] if isinstance(noisy, str) else noisy
    for name in names:
        require_choice("sample", name, samples.index)
    samples["noisy"] = marked = samples.index.isin(names)
    truth = _changed_genes(rng, n_genes, n_de, fold_change)
    mean = _expected(truth, samples, depth) * np.where(marked, noisy_depth, 1)
    dispersion = _dispersion(mean, bcv, _gene_factors(rng, n_genes, 5)) * np.where(marked, noise, 1)
    return Simulation.of(negative_binomial(mean, dispersion, rng), samples, truth)


def silenced(
    seed: int = 0,
    *,
    n_genes: int = 30_000,
    replicates: Replicates = 5,
    share: float = 0.05,
    depth: float = 20e6,
    bcv: float = 0.4,
) -> Simulation:
    """Nothing changes, except that the fraction `share` of genes is zero in one group. Zhou and Robinson 2015.

    The least expressed gene is three times as likely to be zero as the most. The paper drew means and
    dispersions from a human cohort; here they follow `law_2014`, with gene factors 10 / chi-square(10).
    """
    require_number("share", share, 0, 1)
    rng, samples = generator(seed), _two_groups(replicates, n_genes)
    truth = _changed_genes(rng, n_genes, 0, 1)
    mean = _expected(truth, samples, depth)
    chance = np.interp(truth["baseline_cpm"].rank(), [1, n_genes], [3, 1])
    chosen = rng.choice(n_genes, round(share * n_genes), replace=False, p=chance / chance.sum())
    log_fc = np.zeros(n_genes)
    log_fc[chosen] = rng.choice([-np.inf, np.inf], len(chosen))
    counts = negative_binomial(mean, _dispersion(mean, bcv, _gene_factors(rng, n_genes, 10)), rng)
    counts[np.outer(log_fc, np.where(samples["group"] == "B", 1, -1)) < 0] = 0
    return Simulation.of(counts, samples, truth.assign(is_de=log_fc != 0, log_fc=log_fc))


def repeated_measures(
    seed: int = 0,
    *,
    subjects: int = 6,
    paired: bool = True,
    subject_sd: float = 0.4,
    n_genes: int = 10_000,
    n_de: int = 200,
    fold_change: float = 2,
    depth: float = 11e6,
    bcv: float = 0.2,
) -> Simulation:
    """As `law_2014`, with two samples from each subject, named in the sample column `subject`.

    `paired` subjects give one sample to each group; otherwise half give both to A, and half both to B.
    A subject shifts each gene by a normal amount, with SD `subject_sd` in log2.
    """
    require_whole("subjects", subjects, 2)
    require_number("subject_sd", subject_sd, 0, 3)
    if not paired and subjects % 2:
        raise InputError(f"{subjects} subjects cannot be halved between the groups; give an even number.")
    rng, samples = generator(seed), _two_groups(subjects, n_genes)
    subject = np.tile(np.arange(subjects), 2) if paired else np.repeat(np.arange(subjects), 2)
    samples["subject"] = [f"s{number + 1}" for number in subject]
    truth = _changed_genes(rng, n_genes, n_de, fold_change)
    factors = _gene_factors(rng, n_genes, 40)
    shift = np.exp2(rng.normal(0, subject_sd, (n_genes, subjects)) - np.log(2) * subject_sd**2 / 2)  # mean 1
    mean = _expected(truth, samples, depth) * shift[:, subject]
    return Simulation.of(negative_binomial(mean, _dispersion(mean, bcv, factors), rng), samples, truth)


def _two_groups(replicates: Replicates, n_genes: int) -> pd.DataFrame:
    require_whole("n_genes", n_genes, 1, MAX_VALUES // 2)
    sizes = replicates if isinstance(replicates, tuple | list) else (replicates, replicates)
    if len(sizes) != 2:
        raise InputError(f"replicates is one number, or two for groups A and B, not {replicates!r}.")
    for size in sizes:
        require_whole(f"With {n_genes:,} genes, replicates", size, 1, MAX_VALUES // n_genes // 2)
    groups = {f"{group}{i + 1}": group for group, size in zip("AB", sizes) for i in range(size)}
    return pd.Series(groups, name="group").rename_axis("sample").to_frame()


def _changed_genes(rng: np.random.Generator, n_genes: int, n_de: int, fold_change: float) -> pd.DataFrame:
    require_whole("n_de", n_de, 0, n_genes)
    require_number("fold_change", fold_change, 1, 1000)
    fractions = rng.permutation(baseline(n_genes))  # unsorted, as method="genebygene" depends on row order
    log_fc = np.zeros(n_genes)
    log_fc[rng.permutation(n_genes)[:n_de]] = np.resize([1, -1], n_de) * np.log2(fold_change)
    genes = pd.Index([f"gene{i}" for i in range(1, n_genes + 1)], name="gene")
    return truth_of(log_fc, genes).assign(baseline_cpm=fractions * 1e6)


def _expected(truth: pd.DataFrame, samples: pd.DataFrame, depth: float) -> np.ndarray:
    require_number("depth", depth, 1000, 1e10)
    raised = np.outer(truth["log_fc"], np.where(samples["group"] == "B", 1, -1)).clip(min=0)
    return truth[["baseline_cpm"]].to_numpy() * (depth / 1e6) * np.exp2(raised)


def _gene_factors(rng: np.random.Generator, n_genes: int, df: float) -> np.ndarray:
    return df / rng.chisquare(df, n_genes)


def _dispersion(mean: np.ndarray, bcv: float, factors: np.ndarray) -> np.ndarray:
    require_number("bcv", bcv, 0, 3)
    return (bcv + mean**-0.5) ** 2 * factors[:, None]


def silent_elsewhere(
    seed: int = 0, *, silent_groups: int = 2, share: float = 0.2, n_genes: int = 10_000, replicates: int = 3
) -> Simulation:
    """Groups A and B, which do not differ, and further groups in which the fraction `share` of genes is all zero.

    The counts follow `law_2014`. `truth["silent"]` marks those genes, which are the same for any number of groups.
    """
    require_whole("silent_groups", silent_groups, 0, 24)
    require_whole("replicates", replicates, 2)
    require_number("share", share, 0, 1)
    null = law_2014(seed, n_genes=n_genes, n_de=0, replicates=(replicates, replicates * (1 + silent_groups)))
    letters = [chr(ord("A") + i) for i in range(2 + silent_groups)]
    group = pd.Series({f"{g}{i + 1}": g for g in letters for i in range(replicates)}, name="group")
    silent = generator(seed).spawn(1)[0].permutation(n_genes) < round(share * n_genes)
    counts = null.data.counts.set_axis(group.index, axis=1).mask(np.outer(silent, group > "B"), 0)
    # The other genes keep their expected CPM, as they would after TMM.
    data = Counts(counts, group.to_frame(), assume_counts=True)
    data = data.replace(lib_size=null.data.lib_size.set_axis(group.index))
    return Simulation(data, null.truth.assign(silent=silent))


@dataclass(frozen=True, repr=False, eq=False)
class GaussianSimulation:
    """Simulated `values` (genes by samples) with their `design`, and each gene's true `is_de` and `variance`."""

    values: pd.DataFrame
    design: Design
    is_de: pd.Series
    variance: pd.Series
    contrast: str = "group[B] - group[A]"

    def t_statistics(self) -> pd.DataFrame:
        """Each gene's t with its own variance, its moderated variance, and its true variance (the "oracle")."""
        fit = ebayes(lm_fit(self.values, self.design))
        a, b = np.split(self.values.to_numpy(), 2, axis=1)
        scaled = (b - a).mean(axis=1) * np.sqrt(a.shape[1] / 2)
        variances = {"ordinary": fit.sigma**2, "moderated": fit.s2_post, "oracle": self.variance}
        return pd.DataFrame({name: scaled / np.sqrt(variance) for name, variance in variances.items()})

    def true_in_top(self, top: int) -> pd.Series:
        """For each of the `t_statistics`, how many of the `top` largest belong to truly changed genes."""
        return self.t_statistics().apply(lambda t: self.is_de[t.abs().nlargest(top).index].sum())

    def __repr__(self) -> str:
        n_genes, n_samples = self.values.shape
        return f"{n_genes:,} genes, {n_samples // 2} replicates a group, {self.is_de.sum():,} truly changed"


def gaussian(
    seed: int = 0, n_genes: int = 1000, n_de: int = 50, replicates: int = 2, effect: float = 2.5
) -> GaussianSimulation:
    """Two groups of normal log-expression values, for studying variances apart from counts.

    The variances are uniform from 0.5 to 2. The first `n_de` genes are higher by `effect` in group B.
    """
    require_whole("replicates", replicates, 2, 1000)
    require_whole("n_genes", n_genes, 2, MAX_VALUES // (2 * replicates))
    require_whole("n_de", n_de, 0, n_genes)
    require_number("effect", effect, 0)
    rng = generator(seed)
    genes = pd.Index([f"gene{number}" for number in range(1, n_genes + 1)], name="gene_id")
    samples = _two_groups(replicates, n_genes).rename_axis(None)
    variance, is_de = rng.uniform(0.5, 2, n_genes), np.arange(n_genes) < n_de
    values = rng.normal(effect * np.outer(is_de, samples["group"] == "B"), np.sqrt(variance)[:, None])
    return GaussianSimulation(
        pd.DataFrame(values, genes, samples.index),
        model_matrix("~ group", samples),
        pd.Series(is_de, genes, name="is_de"),
        pd.Series(variance, genes, name="variance"),
    )
