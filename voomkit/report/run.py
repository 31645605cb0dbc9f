"""One analysis, from its settings to all that the report says about it."""

from collections import Counter
from dataclasses import dataclass, replace
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

from voomkit import datasets
from voomkit.analysis.findings import Findings, findings, map_samples
from voomkit.analysis.pipeline import analyze
from voomkit.analysis.result import Analysis
from voomkit.datasets.annotation import add_symbols
from voomkit.datasets.download import registry
from voomkit.errors import InputError, listing, require_choice
from voomkit.inputs.counts import Counts
from voomkit.inputs.reading.counts import read_counts, read_log_expression
from voomkit.inputs.reading.sheets import read_sheet
from voomkit.inputs.reading.sources import input_files
from voomkit.method.design.sheet import compared_groups
from voomkit.method.gene_sets.collections import NAMED
from voomkit.method.steps.mds import MDS
from voomkit.report.page.comparisons import Comparison, comparisons
from voomkit.report.settings.settings import Settings
from voomkit.resources import DATA
from voomkit.staging import checksum


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """`checksums` pairs each input file's name with its SHA-256."""

    settings: Settings
    result: Analysis
    sample_map: MDS
    findings: Findings
    comparisons: list[Comparison]
    checksums: list[tuple[str, str]]

    def __repr__(self) -> str:
        result, lines = self.result, []
        for c in self.comparisons:
            hits = f"{len(c.hits):,} genes" if c.contrast.is_f else f"{len(c.up):,} up, {len(c.down):,} down"
            lines.append(f"  {c.name}: {hits} at FDR {self.settings.fdr:g}")
            if (variance := result.variances[c.name]).used == "contrast":
                lines.append(f"    by the stricter test, because {variance.reason}")
        lines += [f"  {'Warning' if found.is_warning else 'Note'}: {found.title}" for found in self.findings]
        tested = f"{len(result.data.genes):,} of {len(result.raw.genes):,} genes tested"
        return "\n".join([f"Analysis of {result.design.formula}: {tested}", *lines])

    @property
    def has_counts(self) -> bool:
        return isinstance(self.result.raw, Counts)

    @property
    def groups(self) -> pd.Series | None:
        """What colours the samples: whatever the first contrast compares."""
        first = self.comparisons[0]
        return first.covariate if first.groups is None else first.groups

    @property
    def columns(self) -> list[pd.Series]:
        """The sample columns that the contrasts compare."""
        compared = compared_groups(self.result.design, self.result.contrasts.values())
        covariates = {c.covariate.name: c.covariate for c in self.comparisons if c.covariate is not None}
        return [labels.rename(name) for name, labels in (compared | covariates).items()]

    @property
    def genes_with_structural_zeros(self) -> int:
        fit = self.result.fit
        return int((fit.df_residual < fit.design.df_residual).sum()) if fit.voom else 0


def read(settings: Settings) -> Any:
    """The `Counts` or `LogExpression` that the settings name, with gene symbols where they can be had."""
    data = getattr(datasets, settings.dataset)() if settings.dataset else _read_files(settings)
    if settings.exclude:
        if (columns := settings.reading.get("sum_by")) and set(settings.exclude) - set(data.samples.index):
            raise InputError(
                f"exclude acts after the sums by {listing(columns)}, so it takes one of {listing(data.samples.index)}. "
                "To leave out one run, delete its row from the sample sheet."
            )
        for name in settings.exclude:
            require_choice("sample to exclude", name, data.samples.index)
        data = data.subset(samples=~data.samples.index.isin(settings.exclude))
        notes = (*data.notes, f"Left out on request: {', '.join(settings.exclude)}.")
        data = data.replace(notes=notes) if isinstance(data, Counts) else replace(data, notes=notes)
    for note in summing_notes(data):  # it explains why a column of the design may be gone
        print(note)
    print(f"Analysing {len(data.genes):,} genes in {len(data.samples):,} samples", flush=True)
    return add_symbols(data)


def summing_notes(data: Any) -> list[str]:
    """What the reader said of the runs or cells that it added up."""
    return [note for note in data.notes if note.startswith("Summed ")]


def _read_files(settings: Settings) -> Any:
    values = settings.model.get("values", "counts")
    reader: Any = read_counts if values == "counts" else read_log_expression
    taken = signature(reader).parameters
    if unused := [name for name, value in settings.reading.items() if value and name not in taken]:
        raise InputError(f"{listing(unused)} applies to counts, not to {values} values; leave it out.")
    keywords = {name: value for name, value in (settings.reading | settings.model).items() if name in taken}
    return reader(settings.counts[0] if len(settings.counts) == 1 else list(settings.counts), **keywords)


def read_design(settings: Settings) -> str | pd.DataFrame:
    """The formula, or the matrix in a file."""
    if not settings.design_matrix:
        return str(settings.design)
    matrix = read_sheet(Path(settings.design_matrix), [])
    return matrix[~matrix.iloc[:, 0].isin(settings.exclude)]


def analyse(settings: Settings, data: Any) -> Run:
    return describe(settings, analyze(data, read_design(settings), settings.contrasts, **settings.options))


def describe(settings: Settings, result: Analysis) -> Run:
    """Check a finished analysis, and put its contrasts into words."""
    sample_map = map_samples(result)
    found = findings(result, settings.fdr, sample_map, flags=True)
    return Run(settings, result, sample_map, found, comparisons(result, settings.fdr), _checksums(settings))


def _checksums(settings: Settings) -> list[tuple[str, str]]:
    beside = {name: settings.reading.get(name) for name in ("samples", "tx2gene", "annotation")}
    files = input_files(list(settings.counts) or None, **beside)
    files += [
        Path(path) for path in (*settings.gene_sets, settings.design_matrix) if path and path not in NAMED
    ]
    if settings.dataset:
        files += sorted((DATA / settings.dataset).glob("*"))
    of_sets = [file for name in settings.gene_sets if name in NAMED for file in NAMED[name].files]
    downloads = [
        (source.file, source.sha256)
        for source in registry().values()
        if source.dataset == settings.dataset or source.file in of_sets
    ]
    # The page is sent to others, so it names no more folders than it must.
    names = Counter(file.name for file in files)
    return downloads + [
        ("/".join(file.parts[-2:]) if names[file.name] > 1 else file.name, checksum(file)) for file in files
    ]
