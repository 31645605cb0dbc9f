"""The form of notebooks/your_data.ipynb. It fills in the arguments of `voomkit report`, and runs that."""

import shlex
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as w

from voomkit.errors import InputError, listing
from voomkit.inputs.counts import Expression
from voomkit.report.command import plan_from
from voomkit.report.run import read
from voomkit.report.start.menus import Menus
from voomkit.report.start.overview import size_of
from voomkit.report.start.proposals import (
    sheet_from_names,
    write_sheet,
)
from voomkit.report.start.widgets import FilePicker, Message, tag

_MOST_TYPED = 100  # samples; the groups of more are easier to fill in with a spreadsheet


class Form(w.VBox):
    """Two files go in, a comparison is chosen from menus, and a report is written in the current folder."""

    def __init__(self) -> None:
        self.counts = FilePicker("Counts", "Choose a file or a folder", self._read, folders=True)
        self.sheet = FilePicker("Sample sheet", "None: I will type the groups", self._read, folders=False)
        self.more = w.Text(description="More options", continuous_update=False)
        self.more.placeholder = "paste any that a message suggests"
        self.more_message, self.steps = Message(), w.VBox()
        self.menus: Menus | None = None
        self.more.observe(lambda _: self._read(self.more_message), "value")
        heading = w.HTML(tag("h3", "1. Choose your files"))
        super().__init__([heading, self.counts, self.sheet, self.more, self.more_message, self.steps])
        self.add_class("voomkit-form")

    def _read(self, message: Message) -> None:
        counts, sheet = self.counts.menu.value, self.sheet.menu.value
        self.counts.message.value = self.sheet.message.value = self.more_message.value = ""
        steps = []
        if counts:
            self.steps.children = [w.HTML(tag("p", f"Reading {counts}…"))]
            with message.catching():
                words = [counts, *(["--samples", sheet] if sheet else []), *_split(self.more.value)]
                data = read(plan_from(words).analyses[""])
                has_sheet = not data.samples.columns.empty
                steps = [w.HTML(tag("p", "\n".join([size_of(data), *data.notes])))]
                steps += [Menus(data, words) if has_sheet else _Groups(data, self.sheet.choose)]
                if has_sheet and message is self.more_message and self.menus:
                    steps[-1].choose_as(self.menus)
                self.menus = steps[-1] if has_sheet else None
        self.steps.children = steps


class _Groups(w.VBox):
    """A sample sheet to type, which starts with the groups that the samples' names suggest."""

    def __init__(self, data: Expression, saved: Callable[[Path], None]) -> None:
        self.saved, self.message = saved, Message()
        guessed = sheet_from_names(list(data.samples.index))
        columns = dict.fromkeys(["group", "group2", "subject", "batch", *guessed])
        self.sheet = guessed.reindex(columns=list(columns), fill_value="")
        self.boxes: dict[tuple[str, str], w.Text] = {}
        cells = [w.HTML(tag("b", name)) for name in ["sample", *self.sheet]]
        for sample, row in self.sheet.head(_MOST_TYPED).iterrows():
            self.boxes |= {(sample, c): w.Text(row[c], tooltip=f"{c} of {sample}") for c in columns}
            cells += [w.HTML(escape(sample)), *(self.boxes[sample, c] for c in columns)]
        grid = w.GridBox(
            cells, layout={"grid_template_columns": f"auto repeat({len(columns)}, minmax(0, 1fr))"}
        )
        advice = (
            "Choose a sample sheet above, or give each sample's group here. Check any that were guessed from the "
            "names. Fill in group2 for a second factor, such as genotype, and subject if several samples come from "
            "one person or animal. Leave the columns that you do not need empty."
        )
        if len(self.sheet) > _MOST_TYPED:
            advice += f" The first {_MOST_TYPED} samples are shown; check the rest in the file that is saved."
        save = w.Button(description="Save these groups", button_style="primary")
        save.on_click(self._save)
        super().__init__([w.HTML(tag("p", advice)), grid, w.HBox([save]), self.message])

    def _save(self, _: Any) -> None:
        with self.message.catching():
            for cell, box in self.boxes.items():
                self.sheet.loc[cell] = box.value.strip()
            if len(blank := self.sheet.index[self.sheet["group"] == ""]) and len(self.sheet) <= _MOST_TYPED:
                raise InputError(f"Give a group for {listing(blank)}.")
            used = [name for name in self.sheet if name == "group" or any(self.sheet[name])]
            self.saved(write_sheet(self.sheet[used], Path()))


def _split(text: str) -> list[str]:
    """The words of pasted options. A backslash stays, as it may be part of a Windows path."""
    try:
        return shlex.split(text.replace("\\", "\\\\"))
    except ValueError:
        raise InputError("A quotation mark is not closed.") from None
