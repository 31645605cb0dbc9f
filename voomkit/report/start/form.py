"""The form of notebooks/your_data.ipynb. It fills in the arguments of `voomkit report`, and runs that."""

import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable
from html import escape
from itertools import count
from pathlib import Path
from typing import Any

import ipywidgets as w
import nbformat
import pandas as pd

from voomkit import plots
from voomkit.errors import InputError, listing
from voomkit.inputs.counts import Counts, Expression
from voomkit.method.design.sheet import control_first
from voomkit.method.design.variables import amounts_in, levels_in
from voomkit.method.design.words import translate
from voomkit.method.steps.mds import mds
from voomkit.plots.picture import picture
from voomkit.report.command import plan_from
from voomkit.report.run import read
from voomkit.report.settings.names import file_names
from voomkit.report.start.overview import arguments, columns_of, command_line, size_of
from voomkit.report.start.proposals import (
    Choice,
    first_choice,
    proposal,
    roles,
    sheet_from_names,
    write_sheet,
)
from voomkit.report.start.widgets import FilePicker, Message, Transfer, table, tag

_MOST_TYPED = 100  # samples; the groups of more are easier to fill in with a spreadsheet
_TOP_GENES = 10
_HEADINGS = {"gene_id": "Gene", "symbol": "Symbol", "log_fc": "log2 fold change", "adj_p_value": "FDR"}


class Form(w.VBox):
    """Two files go in, a comparison is chosen from menus, and a report is written in the current folder."""

    def __init__(self) -> None:
        self.counts = FilePicker("Counts", "Choose a file or a folder", self._read)
        self.sheet = FilePicker("Sample sheet", "None: I will type the groups", self._read)
        self.more = w.Text(description="More options", continuous_update=False)
        self.more.placeholder = "only if a message suggests one, such as --sum-duplicates"
        self.more_message, self.steps = Message(), w.VBox()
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
                steps += [_Analysis(data, words) if has_sheet else _Groups(data, self.sheet.choose)]
        self.steps.children = steps


class _Groups(w.VBox):
    """A sample sheet to type, which starts with the groups that the samples' names suggest."""

    def __init__(self, data: Expression, saved: Callable[[Path], None]) -> None:
        self.saved, self.message = saved, Message()
        self.sheet = sheet_from_names(list(data.samples.index))
        self.sheet = self.sheet.assign(
            **{c: "" for c in ("group2", "subject", "batch") if c not in self.sheet}
        )
        self.boxes: dict[tuple[str, str], w.Text] = {}
        cells = [w.HTML(tag("b", name)) for name in ["sample", *self.sheet]]
        for sample, row in self.sheet.head(_MOST_TYPED).iterrows():
            boxes = {
                (sample, c): w.Text(row[c], tooltip=f"{c} of {sample}", layout={"width": "auto"})
                for c in row.index
            }
            self.boxes |= boxes
            cells += [w.HTML(escape(sample)), *boxes.values()]
        grid = w.GridBox(cells, layout={"grid_template_columns": f"auto repeat({self.sheet.shape[1]}, 1fr)"})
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
            self.saved(
                write_sheet(self.sheet[[c for c in self.sheet if c == "group" or any(self.sheet[c])]], Path())
            )


class _Analysis(w.VBox):
    """The steps after reading: look at the samples, choose a comparison, and make the report."""

    def __init__(self, data: Expression, words: list[str]) -> None:
        self.data, self.words, found = data, words, roles(data.samples)
        columns = [name for name, role in found.items() if role not in ("constant", "label")]
        if not (first := proposal(data.samples)):
            raise InputError(
                "No column of the sample sheet puts the samples into groups with replicates. Add one that gives "
                "each sample's group, or choose no sample sheet and type the groups."
            )
        self.map, self.pictures = mds(data), w.HTML()
        self.column = w.Dropdown(description="Column to compare", options=columns, value=first.column)
        self.level = w.Dropdown(description="Compare")
        self.reference = w.Dropdown(description="with the reference")
        optional = [("(none)", ""), *zip(columns, columns)]
        self.within = w.Dropdown(description="Separately in each", options=optional, value=first.within or "")
        self.subject = w.Dropdown(
            description="Subject, if paired", options=optional, value=first.subject or ""
        )
        self.adjust = {
            name: w.Checkbox(name in first.adjust, description=name, indent=False) for name in columns
        }
        self.exclude = w.TagsInput(allowed_tags=list(data.samples.index), allow_duplicates=False)
        self.exclude.placeholder = "type a sample's name"
        folders = (f"report-{number}" if number > 1 else "report" for number in count(1))
        self.out = w.Text(
            next(name for name in folders if not Path(name).exists()), description="Folder to write"
        )
        self.button = w.Button(description="Make the report", button_style="primary")
        self.meaning, self.command, self.outcome = w.HTML(), w.HTML(), w.VBox()
        self.choice_message, self.run_message = Message(), Message()
        menus = [self.level, self.reference, self.within, self.subject]
        super().__init__([
            w.HTML(tag("h3", "2. Look at the samples") + table(columns_of(data.samples))),
            self.pictures,
            _labelled("Samples to leave out", [self.exclude]),
            w.HTML(tag("h3", "3. Say what to compare")),
            self.column,
            *menus,
            _labelled("Adjust for (batches etc.)", self.adjust.values()),
            self.choice_message,
            self.meaning,
            w.HTML(tag("h3", "4. Make the report")),
            self.out,
            self.command,
            w.HBox([self.button]),
            self.run_message,
            self.outcome,
        ])  # fmt: skip
        self._offer_levels()
        self.column.observe(self._offer_levels, "value")
        for control in [*menus, *self.adjust.values(), self.exclude, self.out]:
            control.observe(self._explain, "value")
        self.button.on_click(self._run)

    def _offer_levels(self, _: Any = None) -> None:
        name = self.column.value
        values, first = levels_in(self.data.samples[name]), first_choice(self.data.samples, name)
        levels = [(level, level) for level in control_first(values)]
        others = [("each of the other groups", "all")] * (len(levels) > 2)
        slope = [(f"the change per unit of {name}", "")] * bool(amounts_in(values).notna().all())
        self.level.options, self.reference.options = [*levels, *others, *slope], levels
        self.level.value, self.reference.value = first.level or "", first.reference or levels[0][0]
        charts = [plots.library_sizes(self.data, name)] if isinstance(self.data, Counts) else []
        charts.append(plots.mds(self.map, self.data.samples[name]))
        caption = "On the map, similar samples lie close together. Look for any that lies far from its group."
        self.pictures.value = "".join(map(_image, charts)) + tag("p", caption)
        self._explain()

    def _explain(self, _: Any = None) -> None:
        """Say what the menus now mean, or why they cannot be run."""
        name, level = self.column.value, self.level.value
        self.reference.disabled, self.button.disabled = not level, True
        self.meaning.value = self.command.value = ""
        for column, box in self.adjust.items():
            box.layout.display = "none" if column in (name, self.within.value, self.subject.value) else None
        adjust = tuple(column for column, box in self.adjust.items() if box.value and not box.layout.display)
        within = self.within.value if self.within.value != name else None
        choice = Choice(name, level, self.reference.value, within, adjust, self.subject.value)
        with self.choice_message.catching():
            if level == choice.reference:
                raise InputError("Choose two different groups to compare.")
            samples = self.data.samples.drop(self.exclude.value)
            self.translation = translate(samples, choice.compare(samples), adjust, choice.subject)
            self.arguments = [*self.words, *arguments(choice, samples, self.exclude.value)]
            self.arguments += ["--out", self.out.value.strip() or "report"]
            block = f", with {self.translation.block} as a block" if self.translation.block else ""
            self.meaning.value = tag(
                "p",
                f"The report will test: {'; '.join(self.translation.contrasts)}.\n{choice.direction}\n"
                f"The model is {self.translation.formula}{block}.",
            )
            self.command.value = tag("p", "This command does the same:") + tag(
                "pre", command_line(self.arguments)
            )
            self.button.disabled = False

    def _run(self, _: Any) -> None:
        progress, lines = w.HTML("<progress></progress>"), []
        self.button.disabled, self.outcome.children = True, [progress]
        command = [sys.executable, "-X", "utf8", "-m", "voomkit", "report", *self.arguments]
        outcome = []
        with self.run_message.catching():
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
            ) as run:
                for line in run.stdout or ():
                    lines.append(line)
                    progress.value = "<progress></progress>" + tag("pre", "".join(lines))
            if run.returncode:
                raise InputError("".join(lines).rpartition("voomkit: ")[2])
            outcome = _results(Path(lines[-1].strip()), "".join(lines[:-1]), self.translation.contrasts)
        self.button.disabled, self.outcome.children = False, outcome


def _results(page: Path, summary: str, contrasts: Iterable[str]) -> list[w.Widget]:
    """Links to a finished report, with its summary, its findings and the top genes of each comparison."""
    folder, html = page.parent, page.read_bytes()
    links = [
        Transfer(label="Open the report", content=html),
        Transfer(label="Download the report", name=page.name, content=html),
        Transfer(
            label="Download the tables", name="results.xlsx", content=(folder / "results.xlsx").read_bytes()
        ),
    ]
    cells = nbformat.read(folder / "report.ipynb", 4).cells
    outputs = [
        output for cell in cells if "findings" in cell.metadata.get("tags", ()) for output in cell.outputs
    ]
    findings = next(output.data["text/plain"] for output in outputs if "data" in output)
    parts = [tag("pre", summary), tag("h4", "What the checks found"), tag("pre", findings)]
    for name, file in file_names(contrasts, "contrast").items():
        top = pd.read_csv(
            folder / "tables" / f"{file}.tsv", sep="\t", nrows=_TOP_GENES, dtype={"gene_id": str}
        )
        parts += [
            tag("h4", f"Top genes: {name}"),
            table(top.filter(list(_HEADINGS)).rename(columns=_HEADINGS)),
        ]
    return [w.HTML(tag("p", f"The report is ready, in {folder}.")), w.HBox(links), w.HTML("".join(parts))]


def _labelled(label: str, controls: Iterable[w.Widget]) -> w.HBox:
    return w.HBox([w.Label(label).add_class("voomkit-label"), w.VBox(list(controls))])


def _image(chart: Any) -> str:
    data, sizes = picture(chart)
    if not sizes:
        return tag("p", data["text/plain"])
    source, width = f"data:image/png;base64,{data['image/png']}", sizes["image/png"]["width"]
    return f'<img src="{source}" width="{width}" alt="{escape(data["text/plain"])}">'


def _split(text: str) -> list[str]:
    """The words of pasted options. A backslash stays, as it may be part of a Windows path."""
    try:
        return shlex.split(text.replace("\\", "\\\\"))
    except ValueError:
        raise InputError("A quotation mark is not closed.") from None
