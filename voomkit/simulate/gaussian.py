"""Two groups of normal log-expression values, for studying variances apart from counts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from voomkit.errors import require_number, require_whole
from voomkit.method.design.design import Design, model_matrix
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.linear_model import lm_fit
from voomkit.simulate.model import MAX_VALUES, generator


@dataclass(frozen=True, repr=False, eq=False)
class GaussianSimulation:
    """`values` (genes by samples), their `design`, and by gene the truth: `is_de` and `variance`."""

    values: pd.DataFrame
    design: Design
    is_de: pd.Series
    variance: pd.Series
    contrast: str = "group[B] - group[A]"

    def t_statistics(self) -> pd.DataFrame:
        """Each gene's t with its own variance, its shrunken variance and (the oracle's) its true variance."""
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
    """Variances are uniform from 0.5 to 2. The first `n_de` genes are higher by `effect` in group B."""
    require_whole("replicates", replicates, 2, 1000)
    require_whole("n_genes", n_genes, 2, MAX_VALUES // (2 * replicates))
    require_whole("n_de", n_de, 0, n_genes)
    require_number("effect", effect, 0)
    rng = generator(seed)
    genes = pd.Index([f"gene{number}" for number in range(1, n_genes + 1)], name="gene_id")
    names = [f"{group}{number}" for group in "AB" for number in range(1, replicates + 1)]
    samples = pd.DataFrame({"group": np.repeat(["A", "B"], replicates)}, names)
    variance, is_de = rng.uniform(0.5, 2, n_genes), np.arange(n_genes) < n_de
    values = rng.normal(effect * np.outer(is_de, samples["group"] == "B"), np.sqrt(variance)[:, None])
    return GaussianSimulation(
        pd.DataFrame(values, genes, names),
        model_matrix("~ group", samples),
        pd.Series(is_de, genes, name="is_de"),
        pd.Series(variance, genes, name="variance"),
    )
