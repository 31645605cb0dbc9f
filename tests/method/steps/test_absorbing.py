"""A factor with many levels is absorbed. The answers are those of the plain solver, which R checks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import voomkit as vk
from voomkit.method.numerics import span

DRUG = "drug[yes] - drug[no]"


def study():
    rng = np.random.default_rng(0)
    samples = pd.DataFrame(
        {
            "patient": [f"p{k // 2}" for k in range(70)],
            "drug": ["no", "yes"] * 35,
            "rin": rng.normal(7, 1, 70),
        },
        [f"s{k}" for k in range(70)],
    )
    means = rng.lognormal(2.5, 1.5, (150, 1)) * rng.lognormal(0, 0.4, (150, 70))
    means[:10, :8] = 0
    means[10:14, ::2] = 0
    return vk.Counts(pd.DataFrame(rng.poisson(means), [f"g{k}" for k in range(150)], samples.index), samples)


def answers(formula, options):
    data = study()
    result = vk.analyze(data, formula, {"t": DRUG, "f": "patient"}, filter=False, **options)
    holed = vk.cpm(data, log=True).mask(data.counts == 0)
    fit = vk.ebayes(vk.lm_fit(holed, replace(result.design)))
    tables = [*result.tables.values(), vk.top_table(fit, DRUG), fit.coefficients, fit.df_residual.to_frame()]
    return result.design.span.disjoint.shape[1], [table.sort_index() for table in tables]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("~ patient + drug", {"variance": "contrast"}),
        ("~ 0 + patient + rin + drug", {"sample_weights": True}),
        ("~ patient + drug", {"sample_weights": "genebygene", "method": "trend"}),
    ],
)
def test_absorbing_changes_no_number(formula, options, monkeypatch):
    absorbed, ours = answers(formula, options)
    monkeypatch.setattr(span, "_FEWEST_DISJOINT", 10**6)
    none, plain = answers(formula, options)
    assert absorbed >= 34 and none == 0
    for first, second in zip(ours, plain):
        assert_allclose(first.select_dtypes("number"), second.select_dtypes("number"), rtol=1e-5, atol=1e-7)
    assert ours[0]["rests_on"].equals(plain[0]["rests_on"])
