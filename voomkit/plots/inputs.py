"""What charts take: expression in any of its forms, genes by id or symbol, and sample columns by name."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from voomkit import MDS, Analysis, Design
from voomkit.errors import InputError, listing, several
from voomkit.inputs.counts import Counts, Expression
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.design import variables
from voomkit.method.design.sheet import levels_by_sample
from voomkit.method.gene_sets.lookup import locate, no_such_genes
from voomkit.method.steps.observations import Result
from voomkit.method.steps.summaries import as_groups

By: TypeAlias = str | pd.Series | None
Columns: TypeAlias = By | pd.DataFrame | Sequence[str | pd.Series]
Genes: TypeAlias = str | int | Iterable[Any]


def expression(data: Any) -> tuple[pd.DataFrame, pd.DataFrame | None, pd.DataFrame]:
    """The log2 values of Counts, a voom, a fit, an analysis or a table; any sample sheet; and the genes."""
    if isinstance(data, Expression):
        return data.log2(), data.samples, data.genes
    if isinstance(data, Analysis | Result):
        seen = (data.fit if isinstance(data, Analysis) else data).observations
        return seen.values, modelled_sheet(seen.design), seen.genes
    if not isinstance(data, pd.DataFrame) or "p_value" in data or data.select_dtypes("number").empty:
        raise InputError(
            "This chart needs expression by sample: Counts, a voom, a fit, the result of analyze, "
            "or a table of log2 values with a row for each gene."
        )
    return data.select_dtypes("number"), None, data.select_dtypes(exclude="number")


def modelled_sheet(design: Design) -> pd.DataFrame:
    """The sample sheet, in which numbers that the model takes for groups, as in C(dose), are labels."""
    sheet = design.samples.copy()
    for name, levels in design.factors.items():
        if name in sheet and name not in design.covariates and as_groups(sheet[name]).dtype != "category":
            sheet[name] = levels_by_sample(design, name).astype(pd.CategoricalDtype(levels))
    return sheet


def sample_map(data: Any, place: Callable[[pd.DataFrame], MDS]) -> tuple[MDS, pd.DataFrame | None]:
    """A map of the samples, made by `place` unless `data` is one already, and any sample sheet."""
    if isinstance(data, MDS):
        return data, None
    values, sheet, _ = expression(data)
    return place(values), sheet


def unit(data: Any) -> str:
    """The unit of the values that a chart of `data` shows, such as log2 CPM."""
    source = data.raw if isinstance(data, Analysis) else data
    return source.unit if isinstance(source, Expression) else Counts.unit


def sample_columns(by: Columns, sheet: pd.DataFrame | None, samples: pd.Index) -> list[pd.Series]:
    """Sample columns, given by name or as Series, and matched to the samples by label."""
    return variables.sample_columns(by, pd.DataFrame(index=samples) if sheet is None else sheet.loc[samples])


def chosen_genes(genes: pd.DataFrame, wanted: Genes, strict: bool = True) -> tuple[pd.Series, list[str]]:
    """The names to show for the wanted genes, in order and indexed by row number, and any that were not found."""
    if isinstance(wanted, pd.DataFrame):
        wanted = wanted.index
    asked = [str(name).strip() for name in several(wanted)]
    found, rows = locate(asked, genes)
    absent = [asked[k] for k in np.setdiff1d(np.arange(len(asked)), found)]
    if absent and (strict or not len(rows)):
        raise no_such_genes(absent, genes)
    rows = pd.unique(rows[np.argsort(found, kind="stable")])
    names = gene_names(genes.iloc[rows])
    names = names.mask(names.duplicated(keep=False), names + " " + names.index.astype(str))
    return names.set_axis(rows), absent


def require_fdr(fdr: float) -> None:
    if not (isinstance(fdr, Real) and 0 <= fdr <= 1):
        raise InputError(f"The FDR must be between 0 and 1, not {fdr}; write 5% as 0.05.")


def require_table(table: Any, *columns: str) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            "This chart needs one table of results: top_table(fit, contrast) or result.tables[name]."
        )
    missing = [column for column in columns if column not in table]
    if "log_fc" in missing and "f" in table:
        raise InputError(
            "An F-test has no fold change or direction; use md(table), or the table of one comparison."
        )
    if missing:
        raise InputError(f"The table has no column {listing(missing)}; pass the result of top_table.")
