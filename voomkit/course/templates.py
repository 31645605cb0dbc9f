"""Turn the parameters of the two templates into data, levels and gene sets."""

from collections.abc import Callable
from typing import Any

from voomkit import Counts, read_counts
from voomkit.errors import InputError, listing, require_choice
from voomkit.method.design.sheet import control_first
from voomkit.method.design.variables import column, levels_in
from voomkit.method.gene_sets.membership import Sets, collections


def load(counts: Any, samples: Any, otherwise: Callable[[], Counts]) -> Counts:
    """The user's two files or, when neither is named, the example data, with a notice that says so."""
    if not counts and not samples:
        name = otherwise.__name__
        print(f"EXAMPLE DATA ({name}). To analyse your own, set the parameters counts and samples.")
        return otherwise()
    if not counts or not samples:
        raise InputError("To analyse your own data, set both parameters: counts and samples.")
    return read_counts(counts, samples=samples)


def load_sets(gene_sets: Any) -> Sets:
    """The sets in a GMT file or a named collection, where "go" is "human-go"; or none."""
    if not gene_sets:
        return {}
    loaded = collections("human-go" if gene_sets == "go" else gene_sets)
    return {name: genes for sets in loaded.values() for name, genes in sets.items()}


def two_levels(data: Counts, group: str, level: Any = None, reference: Any = None) -> tuple[str, str]:
    """The level to test and the reference. Where `group` has just two, either or both may be left out.

    The reference is then the level that is named like a control, or else the first in order.
    """
    levels = control_first(levels_in(column(data.samples, group)))
    level, reference = (None if name is None else str(name) for name in (level, reference))
    named = [name for name in (level, reference) if name is not None]
    for name in named:
        require_choice(f"level of {group}", name, levels)
    rest = [name for name in levels if name not in named]
    if len(set(named)) < len(named) or (len(levels) != 2 and len(named) < 2):
        raise InputError(f"Set the parameters level and reference to two of {listing(levels)}.")
    return level or rest[-1], reference or rest[0]
