"""One analysis, from its settings to all that the report says about it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

import voomkit as vk
from voomkit import MDS, Agreement, Analysis, Counts, Patterns
from voomkit.analysis.findings import Findings, findings
from voomkit.datasets.download import registry
from voomkit.datasets.sets import NAMED
from voomkit.errors import InputError, listing, option, require_choice, several, spelled_as_flags
from voomkit.inputs.reading.sources import input_files, read_sheet
from voomkit.method.design.conditions import column_of, select
from voomkit.method.design.sheet import compared_groups
from voomkit.method.steps.sample_weights import is_formula
from voomkit.options import Reading
from voomkit.report.page.comparisons import Comparison, comparisons
from voomkit.report.settings import WORDS, Settings
from voomkit.resources import DATA
from voomkit.staging import checksum


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Every file is written from a Run. Its `result` has no sample column that the reader should not see.

    `left_out` names the columns that were removed. `agreement` sets the first contrast against the table in
    `compare_with`. `checksums` pairs each input file's name with its SHA-256.
    """

    settings: Settings
    result: Analysis
    left_out: list[str]
    sample_map: MDS
    findings: Findings
    comparisons: list[Comparison]
    patterns: Patterns | None
    agreement: Agreement | None
    checksums: list[tuple[str, str]]

    @spelled_as_flags()
    def __repr__(self) -> str:
        lines = [f"The words mean: {_as_flags(self.result.words)}"] if self.result.words else []
        lines += [repr(part) for part in (self.result, self.patterns, self.agreement) if part]
        lines += [
            f'  In {c.name}, "up" counts the genes {c.words.up}.'
            for c in self.comparisons
            if len(c.contrast.parts) > 2  # the name of an interaction does not give its direction
        ]
        for found in self.findings:
            lines.append(f"  {'Warning' if found.is_warning else 'Note'}: {found.title}")
            if found.is_warning:
                lines.append(f"    {found.advice}")  # not wrapped, so that flags can be copied
        if self.left_out:
            lines.append(
                f"  The output leaves out the unused sample columns {listing(self.left_out)}. "
                f"To show one, add {option('show_columns', self.left_out[0])}"
            )
        return "\n".join(lines)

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
    of_reading = ["dataset", "counts", "values", "library", "separate_libraries", *settings.section(Reading)]
    source = Settings(**{name: getattr(settings, name) for name in of_reading})
    return select(_read_once(source, tuple(map(_checksum, _data_files(settings)))), settings.subset)


@lru_cache(maxsize=1)
def _read_once(source: Settings, checksums: tuple[str, ...]) -> Any:
    """Several analyses usually read the same files. With `checksums` in the key, an edited file is read again."""
    if source.dataset:
        data = getattr(vk.datasets, source.dataset)()
        return vk.add_symbols(data.exclude(source.exclude) if source.exclude else data)
    counts = source.counts[0] if len(source.counts) == 1 else source.counts
    keywords = source.section(Reading)
    if source.values != "counts":
        return vk.add_symbols(vk.read_log_expression(counts, **keywords))
    keywords |= {"library": source.library, "separate_libraries": source.separate_libraries}
    return vk.add_symbols(vk.read_counts(counts, **keywords))


def read_design(settings: Settings) -> str | pd.DataFrame | None:
    """The formula, or the rows of a design matrix for the samples that are analysed."""
    if not settings.design_matrix:
        return settings.design
    matrix = read_sheet(Path(settings.design_matrix), [])
    outside = read(replace(settings, subset=())).samples.index.difference(read(settings).samples.index)
    return matrix[~matrix.iloc[:, 0].isin([*settings.exclude, *outside])]


def arguments(settings: Settings) -> dict[str, Any]:
    """The keywords of `analyze` and of `Steps`."""
    if settings.compare:
        return {name: getattr(settings, name) for name in WORDS} | settings.options
    return {"formula": read_design(settings), "contrasts": settings.contrasts} | settings.options


def analyse(settings: Settings, data: Any) -> Run:
    return describe(settings, vk.analyze(data, **arguments(settings)))


def describe(settings: Settings, result: Analysis) -> Run:
    """Check a finished analysis against the whole sample sheet, and then drop the columns that it does not use."""
    sample_map = vk.map_samples(result)
    with spelled_as_flags():
        found = findings(result, settings.fdr, sample_map, flags=True)
    shown = _shown_columns(settings, result)
    left_out = [name for name in result.raw.samples.columns if name not in shown]
    result = _without_columns(result, left_out)
    return Run(
        settings.translated(result.words),
        result,
        left_out,
        sample_map,
        found,
        comparisons(result, settings.fdr),
        _patterns(settings, result),
        _agreement(settings, result),
        _checksums(settings),
    )


def shareable_reason(settings: Settings, left_out: list[str]) -> str:
    """Why an analysis fails. It is run again without the columns `left_out`, so that the message cannot quote them."""
    data = read(settings)
    try:
        analyse(settings, data.replace(samples=data.samples.drop(columns=left_out)))
    except InputError as error:
        return str(error)
    return f"To see why, analyse it alone, with {option('subset', settings.subset)}."


def _patterns(settings: Settings, result: Analysis) -> Patterns | None:
    if not settings.patterns:
        return None
    try:
        return vk.patterns(result, n=None if settings.patterns is True else settings.patterns)
    except InputError as error:  # too few hits, which is no reason to lose the report
        print(f"Warning: there are no patterns. {error}")
        return None


def _agreement(settings: Settings, result: Analysis) -> Agreement | None:
    if not settings.compare_with:
        return None
    first, theirs = next(iter(result.tables)), Path(settings.compare_with)
    return vk.compare(result.tables[first], theirs, names=(first, theirs.name), fdr=settings.fdr)


def _as_flags(words: Any) -> str:
    contrasts = [text for contrast in words.contrasts.values() for text in several(contrast)]
    meaning = {"design": words.formula, "contrasts": contrasts, "block": words.block}
    return " ".join(option(name, value) for name, value in meaning.items() if value)


def _shown_columns(settings: Settings, result: Analysis) -> set[str]:
    """The sample columns that the analysis uses, and those that were asked for."""
    design, sheet, options = result.design, result.raw.samples, result.options
    # The option is split at commas, which a column's name may itself hold.
    parts = {name: {part.strip() for part in str(name).split(",")} - {""} for name in sheet}
    asked = [name for name in sheet if parts[name] and parts[name] <= set(settings.show_columns)]
    for name in sorted(set(settings.show_columns).difference(*(parts[each] for each in asked))):
        require_choice("sample column", name, sheet.columns)
    variables = [] if design.is_matrix else design.variables
    if is_formula(options.var_group):
        variables += vk.model_matrix(options.var_group, sheet).variables
    named = [options.block, options.var_group, settings.subject]
    if settings.sum_by:
        named += [*settings.sum_by, "n_cells"]
    return {
        *(column for variable in variables for column in variable.columns),
        *compared_groups(design, result.contrasts.values()),
        *filter(None, named),
        *(column_of(sheet, condition) for condition in settings.subset),
        *asked,
    }


def _without_columns(result: Analysis, names: list[str]) -> Analysis:
    raw, data = (one.replace(samples=one.samples.drop(columns=names)) for one in (result.raw, result.data))
    design = replace(result.design, samples=result.design.samples.drop(columns=names))
    fit = replace(result.fit, observations=replace(result.fit.observations, design=design))
    return replace(result, raw=raw, data=data, fit=fit)


def _data_files(settings: Settings) -> list[Path]:
    if settings.dataset:
        return sorted((DATA / settings.dataset).glob("*"))
    beside = {name: getattr(settings, name) for name in ("samples", "tx2gene", "annotation")}
    return input_files(list(settings.counts), **beside)


def _checksums(settings: Settings) -> list[tuple[str, str]]:
    sets = settings.gene_sets or ()
    others = [*sets, *(settings.control_genes or ()), settings.design_matrix, settings.compare_with]
    files = _data_files(settings)
    files += [path for path in settings.paths if str(path) in others and path.is_file()]
    of_sets = [file for name in sets if name in NAMED for file in NAMED[name].files]
    downloads = [
        (source.file, source.sha256)
        for source in registry().values()
        if source.dataset == settings.dataset or source.file in of_sets
    ]
    # The page is sent to others, so it names no more folders than it must.
    names = Counter(file.name for file in files)
    return downloads + [
        ("/".join(file.parts[-2:]) if names[file.name] > 1 else file.name, _checksum(file)) for file in files
    ]


def _checksum(path: Path) -> str:
    return _remembered_checksum(path, path.stat().st_mtime_ns, path.stat().st_size)


@cache
def _remembered_checksum(path: Path, modified: int, size: int) -> str:
    return checksum(path)
