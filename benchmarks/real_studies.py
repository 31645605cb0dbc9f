"""Real samples labelled at random, with known changes planted: the draws of `real_error_rates.py`."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

import voomkit as vk
from voomkit.simulate import Simulation
from voomkit.simulate.planted import planted, planted_changes, thinned

GENES = 5000
B_A = "group[B] - group[A]"
INTERACTION = "(group[B]:time[rec] - group[B]:time[basal]) - (group[A]:time[rec] - group[A]:time[basal])"


@cache
def source(name: str) -> vk.Counts:
    """Samples that are alike, with a fixed random choice of the genes that have over 300 reads."""
    data = getattr(vk.datasets, "muscle" if name == "biopsies" else name)()
    sheet = data.samples
    if name == "bottomly":
        data = data.subset(samples=sheet["strain"] == "DBA/2J")
    elif name == "muscle":
        data = data.subset(samples=sheet["time"] == "basal")
    elif name == "biopsies":
        data = data.subset(samples=sheet.groupby("subject")["time"].transform("size") == 3)
    read = np.flatnonzero(data.counts.sum(axis=1) > 300)
    return data.subset(genes=data.counts.index[np.sort(np.random.default_rng(0).permutation(read)[:GENES])])


@dataclass(frozen=True)
class Study:
    """How to draw a study, and how to analyse it.

    sizes: the subjects in groups A, B and so on. With the source "biopsies", each has three times.
    noise: an extra SD, in log2, of every value in the group `noisy`.
    changed: the fraction of genes that change. They go either way, or all fall in B if `one_way`.
    planting: further keywords of `planted`.
    options: keywords of `analyze`.
    """

    sizes: tuple[int, ...]
    source: str = "nigerian"
    formula: str = "~ group"
    contrast: str = B_A
    noise: float = 0
    noisy: str = "A"
    changed: float = 0.02
    one_way: bool = False
    planting: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)

    def using(self, **options: Any) -> "Study":
        return replace(self, options=self.options | options)

    def draw(self, seed: int) -> Simulation:
        rng, data = np.random.default_rng([seed, 1]), source(self.source)
        if self.source == "biopsies":
            men = rng.permutation(data.samples["subject"].unique().tolist())[: sum(self.sizes)]
            data = data.subset(samples=data.samples["subject"].isin(men))
            group = dict(zip(men, np.repeat(["A", "B"], self.sizes).tolist()))
            sheet = data.samples[["subject", "time"]].astype(str)
            sheet["group"] = sheet["subject"].map(group)
        elif self.planting:
            return planted(seed, data=data, sizes=self.sizes, share=self.changed, **self.planting)
        else:
            data = planted(seed, data=data, sizes=self.sizes, share=0).data
            sheet = data.samples
        counts = data.counts.to_numpy(float, copy=True)
        counts *= 2 ** (rng.normal(0, self.noise, counts.shape) * (sheet["group"] == self.noisy).to_numpy())
        log_fc = planted_changes(rng, len(counts), self.changed)
        if self.one_way:
            log_fc = -np.abs(log_fc)
        counts = pd.DataFrame(
            thinned(rng, counts, np.outer(log_fc, self.levels(sheet))), data.counts.index, sheet.index
        )
        truth = pd.DataFrame({"is_de": log_fc != 0, "log_fc": log_fc}, counts.index)
        return Simulation(vk.Counts(counts, sheet, assume_counts=True, separate_libraries=True), truth)

    def levels(self, sheet: pd.DataFrame) -> pd.Series:
        """How much of a planted change each sample gets."""
        if "x" in sheet:
            return sheet["x"]
        return (sheet["group"] != "A") & (sheet["time"] == "rec" if self.contrast == INTERACTION else True)

    def analyze(self, drawn: Simulation) -> vk.Analysis:
        data: Any = drawn.data
        if unit := self.options.get("values"):
            data = vk.read_log_expression(tpm(data) if unit == "tpm" else log_cpm(data), data.samples)
        return vk.analyze(data, self.formula, {"": self.contrast}, **self.options)


def log_cpm(data: vk.Counts) -> pd.DataFrame:
    return vk.cpm(vk.norm_lib_sizes(data), log=True)


def tpm(data: vk.Counts) -> pd.DataFrame:
    """With random gene lengths, and scaled as if these genes were part of a table of 18,000."""
    rates = data.counts / np.random.default_rng(0).lognormal(0.7, 0.7, (len(data.counts), 1))
    return rates / rates.sum() * 1e6 * len(rates) / 18_000


def outcome(p: pd.Series, drawn: Simulation) -> tuple[float, int]:
    """The fraction of the hits at FDR 5% that are false, and the number that are true."""
    changed = drawn.is_de[p.index[vk.p_adjust(p) < 0.05]]
    return (~changed).sum() / max(len(changed), 1), changed.sum()


def _libraries(subjects: int) -> Study:
    return Study((subjects, subjects), planting={"repeats": 3}).using(block="subject")


def _fixed(men: int) -> Study:
    return Study((men, men), "biopsies", "~ subject + group*time", INTERACTION)


def _blocked(men: int) -> Study:
    return Study((men, men), "biopsies", "~ group*time", INTERACTION).using(block="subject")


STUDIES = {
    "10 v 10": Study((10, 10)),
    "3 v 3": Study((3, 3)),
    "2 of 6 groups of 3": Study((3,) * 6),
    "2 v 2": Study((2, 2)),
    "2 v 2, trend": Study((2, 2)).using(method="trend"),
    "2 v 2, log2 values": Study((2, 2)).using(values="log2"),
    "2 v 2, TPM": Study((2, 2)).using(values="tpm"),
    "3 v 3, sample weights": Study((3, 3)).using(sample_weights=True),
    "4 v 4, sample weights": Study((4, 4)).using(sample_weights=True),
    "2 v 6": Study((2, 6)),
    "1 v 20": Study((1, 20)),
    "3 v 30": Study((3, 30)),
    "5 v 64": Study((5, 64)),
    "log-normal covariate, 69": Study((69,), formula="~ x", contrast="x", planting={"covariate": True}),
    "F-test, 3 v 3 v 30": Study((3, 3, 30), contrast="group"),
    "6 v 30, the 6 noisier": Study((6, 30), noise=0.5),
    "4 v 12, the 4 noisier": Study((4, 12), noise=0.5),
    "2 of 6 groups of 3, one of the 2 noisier": Study((3,) * 6, noise=0.5),
    "5 v 5, beside a noisy group of 5": Study((5, 5, 5), noise=0.7, noisy="C"),
    "6 v 6 people, 3 libraries each, block": _libraries(6),
    "15 v 15 people, 3 libraries each, block": _libraries(15),
    "3 v 3 men, 3 biopsies each, block": Study((3, 3), "biopsies", "~ group + time").using(block="subject"),
    "4 v 4 men, interaction, fixed subjects": _fixed(4),
    "4 v 4 men, interaction, block": _blocked(4),
    "8 v 8 men, interaction, fixed subjects": _fixed(8),
    "8 v 8 men, interaction, block": _blocked(8),
    "10 v 10, 20% of genes fall": Study((10, 10), changed=0.2, one_way=True),
    "10 v 10, 30% of genes fall": Study((10, 10), changed=0.3, one_way=True),
    "5 v 5 mice, 30% of genes fall": Study((5, 5), "bottomly", changed=0.3, one_way=True),
}
