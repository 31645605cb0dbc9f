"""How often each check warns about real, correctly labelled samples, and how often it finds a planted fault.

Every study is drawn at random from a published dataset. Its sheet also gets two columns that mean nothing.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import pandas as pd

import voomkit as vk

Rng = np.random.Generator
Study = tuple[vk.Counts, str, dict[str, str]]  # the data, the formula and the options
CONTRAST = "arm[b] - arm[a]"
MEANINGLESS = ("score", "shelf")
# These differ from the median biopsy by over 1.5 times the usual SD, so a warning about them is no false alarm.
POOR_BIOPSIES = [f"GSM610{n}" for n in (7913, 7916, 7917, 7938, 7945, 7982, 7999, 8016)]


@cache
def dataset(name: str) -> vk.Counts:
    data = getattr(vk.datasets, name)()
    data = data.subset(samples=~data.samples.index.isin(POOR_BIOPSIES))
    return vk.Counts(data.counts[data.counts.mean(axis=1) >= 3], data.samples)


def two_arms(name: str, a: str, b: str, n: int, keep: str, formula: str, rng: Rng) -> Study:
    """n samples that meet condition a, and n others that meet b. Only the column `keep` stays in the sheet."""
    data = dataset(name)
    rows = data.samples.sample(frac=1, random_state=rng)
    if "subject" in rows:
        rows = rows.drop_duplicates("subject") if a != b else rows.query(a).drop_duplicates("subject")
    first = rows.query(a).head(n).assign(arm="a")
    sheet = pd.concat([first, rows.drop(first.index).query(b).head(n).assign(arm="b")])
    counts = data.counts[sheet.index]
    if a == b and rng.random() < 0.5:  # half of the random splits get changes in 5% of their genes
        effects = rng.choice([-1, 1], len(counts)) * rng.uniform(0.5, 3, len(counts))
        logs = np.outer(effects * (rng.random(len(counts)) < 0.05), sheet["arm"] == "b")
        kept = rng.binomial(counts.astype(int), 2 ** (logs - logs.max(axis=1, keepdims=True)))
        counts = pd.DataFrame(kept, counts.index, counts.columns)
    return vk.Counts(counts, sheet[["arm", *keep.split()]]), formula, {}


def biopsies(n: int, column: str, formula: str, block: bool, rng: Rng) -> Study:
    """Two biopsies from each of n men. The arms are the two times, or two halves of the men."""
    data = dataset("muscle")
    times = data.samples["time"].unique()[[0, 2]]
    rows = data.samples[data.samples["time"].isin(times)]
    men = rng.choice(rows["subject"][rows["subject"].duplicated()].to_numpy(), n, replace=False)
    sheet = rows.loc[rows["subject"].isin(men), ["subject", "time"]]
    is_b = sheet["time"] == times[1] if column == "time" else sheet["subject"].isin(men[: n // 2])
    sheet = sheet.assign(arm=np.where(is_b, "b", "a")).drop(columns="time" if column == "time" else [])
    return vk.Counts(data.counts[sheet.index], sheet), formula, {"block": "subject"} if block else {}


def studies() -> Iterator[tuple[str, Callable[[Rng], Study]]]:
    def arms(
        title: str, name: str, a: str, b: str, sizes: list[int], keep: str = "", formula: str = "~ arm"
    ) -> list:
        return [(f"{title}, {n} v {n}", partial(two_arms, name, a, b, n, keep, formula)) for n in sizes]

    anyone = "index == index"
    strains = "strain == 'C57BL/6J'", "strain == 'DBA/2J'"
    knockdown = "condition == 'untreated'", "condition == 'treated'"
    stages = "stage == 'virgin'", "stage == 'pregnant'"
    before, _, after = (f"time == '{time}'" for time in dataset("muscle").samples["time"].unique())
    yield from arms("Nigerian, random", "nigerian", anyone, anyone, [2, 3, 5, 10], "sex")
    yield from arms("Nigerian, by sex", "nigerian", "sex == 'male'", "sex == 'female'", [3, 8, 25])
    yield from arms("muscle, random", "muscle", before, before, [2, 3, 6, 15])
    yield from arms("muscle, by time", "muscle", before, after, [3, 6])
    yield from arms("Bottomly, batch in the design", "bottomly", *strains, [6], "batch", "~ batch + arm")
    for where in ("in the sheet", "unrecorded"):
        batch, kind, cell, time = ["batch", "type", "cell", "time"] if where == "in the sheet" else [""] * 4
        yield from arms(f"Bottomly, batch {where}", "bottomly", *strains, [2, 3, 5], batch)
        yield from arms(f"pasilla, type {where}", "pasilla", *knockdown, [2, 3], kind)
        yield from arms(f"mammary, cell {where}", "mammary", *stages, [2, 3], cell)
        yield from arms(f"muscle, random, time {where}", "muscle", anyone, anyone, [2, 4], time)
    for n in (3, 5, 12):
        yield f"muscle, {n} pairs", partial(biopsies, n, "time", "~ subject + arm", False)
    yield "muscle, 5 pairs, blocked", partial(biopsies, 5, "time", "~ arm", True)
    yield "muscle, 5 pairs, subject in the sheet", partial(biopsies, 5, "time", "~ arm", False)
    yield "muscle, 3 v 3 men, blocked", partial(biopsies, 6, "subject", "~ time + arm", True)


def with_fault(data: vk.Counts, fault: str, rng: Rng) -> tuple[vk.Counts, set[str]]:
    """The data with the fault and the meaningless columns, and the samples at fault."""
    counts, sheet = data.counts, data.samples.copy()
    sheet["score"] = rng.uniform(7, 10, len(sheet))
    sheet["shelf"] = rng.permutation(np.resize(["x", "y"], len(sheet)))
    a, b = (str(rng.choice(sheet.index[sheet["arm"] == arm])) for arm in "ab")
    if fault == "swap":
        counts = counts.rename(columns={a: b, b: a})
    elif fault == "label":
        sheet.loc[a, "arm"] = "b"
    elif fault == "outlier":
        counts = counts.assign(**{a: (counts[a] * 2 ** rng.normal(0, 1.5, len(counts))).round()})
    return vk.Counts(counts, sheet), {a, b} if fault == "swap" else {a}


def analyses(
    draw: Callable[[Rng], Study], fault: str, seeds: range
) -> Iterator[tuple[vk.Analysis, set[str]]]:
    for seed in seeds:
        rng = np.random.default_rng(seed)
        data, formula, options = draw(rng)
        data, culprits = with_fault(data, fault, rng)
        try:
            result = vk.analyze(
                data, formula, CONTRAST, variance="pooled", separate_libraries=True, **options
            )
        except vk.InputError:  # the draw confounded the arms with a batch
            continue
        yield result, culprits


def tally(result: vk.Analysis, fault: str, culprits: set[str]) -> set[str]:
    """For clean data, the kinds of warning; otherwise whether a sample at fault was named."""
    warnings = [finding for finding in vk.findings(result) if finding.is_warning]
    if fault != "clean":
        named = (f.title for f in warnings if f.kind == ("outlier" if fault == "outlier" else "swap"))
        return {f"{fault} found"} if any(name in title for title in named for name in culprits) else set()
    return {"meaningless column" if any(c in f.title for c in MEANINGLESS) else f.kind for f in warnings}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=25, help="clean draws; each fault gets a fifth as many")
    parser.add_argument("--seed", type=int, default=1000)
    args = parser.parse_args()
    total: Counter[str] = Counter()
    for title, draw in studies():
        seen: Counter[str] = Counter()
        for fault in ("clean", "swap", "label", "outlier"):
            seeds = range(args.seed, args.seed + args.draws // (1 if fault == "clean" else 5))
            for result, culprits in analyses(draw, fault, seeds):
                seen.update([f"{fault} draws", *tally(result, fault, culprits)])
        args.seed += args.draws
        total += seen
        print(f"{title}: {dict(seen)}", flush=True)
    print(f"all: {dict(total)}")


if __name__ == "__main__":
    main()
