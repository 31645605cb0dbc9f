"""The form of notebooks/your_data.ipynb. It fills in the arguments of `voomkit report`, and runs that."""

import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from html import escape
from itertools import chain, count
from pathlib import Path
from typing import Any

import ipywidgets as w
import nbformat
import pandas as pd
from traitlets import TraitError

from voomkit import filter_by_expr, mds, norm_lib_sizes, plots
from voomkit.errors import InputError, listing
from voomkit.inputs.counts import Counts, Expression
from voomkit.method.design.sheet import control_first
from voomkit.method.design.variables import amounts_in, levels_in
from voomkit.method.design.words import translate
from voomkit.plots.files import picture
from voomkit.report.command import plan_from
from voomkit.report.run import read
from voomkit.report.settings.names import file_names
from voomkit.report.start import proposals
from voomkit.report.start.overview import arguments, columns_of, command_line, what_was_read
from voomkit.report.start.widgets import FilePicker, Message, Transfer, table, tag

_MOST_TYPED = 100  # samples; the groups of more are easier to fill in with a spreadsheet
_GUIDE = (
    "These choices are guessed from the sample sheet, so check each one. Choose a subject if several samples come "
    "from one person, animal or culture. Adjust for any batch, or for a trait such as age or sex."
)
_CAPTION = (
    "On the map, similar samples lie close together. Batches, subjects and other factors often split a group, which "
    "the model allows for. Leave a sample out only if you know that something went wrong with it."
)
_TOP_GENES = 10
_MOST_SHAPES, _MOST_NAMED = 6, 60  # levels and samples, on the map
_HEADINGS = {"gene_id": "Gene", "symbol": "Symbol", "log_fc": "log2 fold change", "adj_p_value": "FDR"}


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
                steps = [w.HTML(tag("p", what_was_read(data)))]
                steps += [Menus(data, words) if has_sheet else _Groups(data, self.sheet.choose)]
                if has_sheet and message is self.more_message and self.menus:
                    steps[-1].choose_as(self.menus)
                self.menus = steps[-1] if has_sheet else None
        self.steps.children = steps


class _Groups(w.VBox):
    """A sample sheet to type, which starts with the groups that the samples' names suggest."""

    def __init__(self, data: Expression, saved: Callable[[Path], None]) -> None:
        self.saved, self.message = saved, Message()
        guessed = proposals.sheet_from_names(list(data.samples.index))
        columns = dict.fromkeys(["group", "group2", "subject", "batch", *guessed])
        self.sheet = guessed.reindex(columns=list(columns), fill_value="")
        self.boxes: dict[tuple[str, str], w.Text] = {}
        cells = [w.HTML(tag("b", name)) for name in ["sample", *self.sheet]]
        for sample, row in self.sheet.head(_MOST_TYPED).iterrows():
            self.boxes |= {(sample, c): w.Text(row[c], tooltip=f"{c} of {sample}") for c in columns}
            cells += [w.HTML(escape(sample)), *(self.boxes[sample, c] for c in columns)]
        widths = f"auto repeat({len(columns)}, minmax(0, 1fr))"
        grid = w.GridBox(cells, layout={"grid_template_columns": widths})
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
            self.saved(proposals.write_sheet(self.sheet[used]))


def _split(text: str) -> list[str]:
    """The words of pasted options. A backslash stays, as it may be part of a Windows path."""
    try:
        return shlex.split(text.replace("\\", "\\\\"))
    except ValueError:
        raise InputError("A quotation mark is not closed.") from None


class Menus(w.VBox):
    """The steps after reading: look at the samples, choose a comparison, and make the report."""

    def __init__(self, data: Expression, words: list[str]) -> None:
        self.data, self.words = data, words
        roles = proposals.roles(data.samples)
        columns = [name for name, role in roles.items() if role not in ("constant", "label")]
        if not columns:
            raise InputError(
                "No column of the sample sheet puts the samples into groups with replicates. Add one that gives "
                "each sample's group, or choose no sample sheet and type the groups."
            )
        first = proposals.proposal(data.samples) or proposals.first_choice(data.samples, columns[0])
        if isinstance(data, Counts):
            data = norm_lib_sizes(data.subset(genes=filter_by_expr(data)))
        self.map, self.pictures = mds(data), w.HTML()
        self.column = w.Dropdown(description="Column to compare", options=columns, value=first.column)
        self.level = w.Dropdown(description="Compare")
        self.reference = w.Dropdown(description="with the reference")
        optional = [("(none)", ""), *zip(columns, columns)]
        self.within = w.Dropdown(description="Separately in each", options=optional, value=first.within or "")
        subject = first.subject or ""
        self.subject = w.Dropdown(description="Subject, if paired", options=optional, value=subject)
        # A factor that is ticked stays in the model when another is compared in its place.
        ticked = {*first.adjust, first.within, first.within and first.column}
        self.adjust = {name: w.Checkbox(name in ticked, description=name, indent=False) for name in columns}
        names = [("(none; Ctrl-click for several)", ""), *zip(data.samples.index, data.samples.index)]
        self.exclude = w.SelectMultiple(description="Samples to leave out", options=names, value=[""], rows=4)
        self.out = w.Text(_unused("report"), description="Folder to write")
        self.button = w.Button(description="Make the report", button_style="primary")
        self.meaning, self.command, self.outcome = w.HTML(), w.HTML(), w.VBox()
        self.choice_message, self.run_message = Message(), Message()
        menus = [self.level, self.reference, self.within, self.subject]
        super().__init__([
            w.HTML(tag("h3", "2. Look at the samples") + table(columns_of(data.samples))),
            self.pictures,
            self.exclude,
            w.HTML(tag("h3", "3. Say what to compare") + tag("p", _GUIDE)),
            self.column,
            *menus,
            w.HBox([w.Label("Adjust for").add_class("voomkit-label"), w.VBox([*self.adjust.values()])]),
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
        for menu in (self.level, self.reference):
            menu.observe(self._exchange, "value")
        self.within.observe(self._draw, "value")
        self.controls = [self.column, *menus, *self.adjust.values(), self.exclude, self.out]
        for control in self.controls[1:]:
            control.observe(self._explain, "value")
        self.button.on_click(self._run)

    def choose_as(self, earlier: "Menus") -> None:
        """Keep the user's choices when the same files are read again with another option."""
        if earlier.column.options == self.column.options:
            for control, old in zip(self.controls[:-1], earlier.controls):
                with suppress(TraitError):  # the level or sample is gone
                    control.value = old.value

    def _offer_levels(self, _: Any = None) -> None:
        name = self.column.value
        values = levels_in(self.data.samples[name])
        levels = [(level, level) for level in control_first(values)]
        others = [("each of the other groups", "each")] if len(levels) > 2 else []
        slope = [(f"the change per unit of {name}", "")] if amounts_in(values).notna().all() else []
        self.level.options, self.reference.options = [*levels, *others, *slope], levels
        first = proposals.first_choice(self.data.samples, name)
        self.level.value, self.reference.value = first.level or "", first.reference or levels[0][0]
        self._draw()
        self._explain()

    def _draw(self, _: Any = None) -> None:
        """A second factor or a batch may separate the samples more than the groups do, so it gets the shapes."""
        name, samples = self.column.value, self.data.samples
        others = [self.within.value, *(column for column, box in self.adjust.items() if box.value)]
        shapes = [samples[c] for c in others if c and c != name and samples[c].nunique() <= _MOST_SHAPES]
        shape = shapes[0] if shapes else None
        charts: list[Any] = [plots.library_sizes(self.data, name)] if isinstance(self.data, Counts) else []
        charts.append(plots.mds(self.map, samples[name], labels=len(samples) <= _MOST_NAMED, shape=shape))
        self.pictures.value = "".join(map(_image, charts)) + tag("p", _CAPTION)

    def _exchange(self, change: Any) -> None:
        """Choosing one menu's group in the other reverses the comparison."""
        other = self.reference if change.owner is self.level else self.level
        if change.new == other.value and change.old in dict(other.options).values():
            other.value = change.old

    def _explain(self, _: Any = None) -> None:
        """Say what the menus now mean, or why they cannot be run."""
        if self.outcome.children:  # another question gets another folder, so that the first report stays
            self.outcome.children, self.out.value = [], _unused(self.out.value)
        name, level = self.column.value, self.level.value
        self.reference.disabled, self.button.disabled = not level, True
        self.meaning.value = self.command.value = ""
        for column, box in self.adjust.items():
            box.layout.display = "none" if column in (name, self.within.value, self.subject.value) else None
        adjust = tuple(column for column, box in self.adjust.items() if box.value and not box.layout.display)
        within = self.within.value if self.within.value != name else None
        choice = proposals.Choice(name, level, self.reference.value, within, adjust, self.subject.value)
        with self.choice_message.catching():
            if level == choice.reference:
                raise InputError("Choose two different groups to compare.")
            left_out = [sample for sample in self.exclude.value if sample]
            samples = self.data.samples.drop(left_out)
            self.translation = translate(samples, choice.compare(samples), adjust, choice.subject)
            self.arguments = [*self.words, *arguments(choice, samples, left_out)]
            self.arguments += ["--out", self.out.value.strip() or "report"]
            block = f", with {self.translation.block} as a block" if self.translation.block else ""
            tested = f"The report will test: {'; '.join(self.translation.contrasts)}."
            model = f"The model is {self.translation.formula}{block}."
            self.meaning.value = tag(
                "p", "\n".join([tested, choice.direction, model, *choice.pairing(samples)])
            )
            command = command_line(self.arguments)
            self.command.value = tag("p", "This command does the same:") + tag("pre", command)
            self.button.disabled = False

    def _run(self, _: Any) -> None:
        progress, lines = w.HTML("<progress></progress>"), []
        self.button.disabled, self.outcome.children = True, [progress]
        command = [sys.executable, "-P", "-X", "utf8", "-m", "voomkit", "report", *self.arguments]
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
            outcome = _results(Path(lines[-1].strip()), lines, self.translation.contrasts)
        self.button.disabled, self.outcome.children = False, outcome


def _results(page: Path, log: list[str], contrasts: Iterable[str]) -> list[w.Widget]:
    """Links to a finished report, with its findings and the top genes of each comparison."""
    folder, workbook = page.parent, page.with_name("results.xlsx")
    ready = w.HTML(tag("p", f"The report is ready, in {folder}."))
    if not workbook.exists():  # the page is an index of several analyses, whose links need the folder
        return [ready]
    html = page.read_bytes()
    links = [
        Transfer(label="Open the report", content=html),
        Transfer(label="Download the report", name=page.name, content=html),
        Transfer(label="Download the tables", name=workbook.name, content=workbook.read_bytes()),
    ]
    cells = nbformat.read(folder / "report.ipynb", 4).cells
    checks = next(cell for cell in cells if "findings" in cell.metadata.get("tags", ()))
    findings = next(output.data["text/plain"] for output in checks.outputs if "data" in output)
    parts = [tag("h4", "What the checks found"), tag("pre", findings)]
    for name, file in file_names(contrasts, "contrast").items():
        top = pd.read_table(folder / "tables" / f"{file}.tsv", nrows=_TOP_GENES, dtype={"gene_id": str})
        parts.append(tag("h4", next((line for line in log if line.strip().startswith(f"{name}: ")), name)))
        parts.append(table(top.filter(list(_HEADINGS)).rename(columns=_HEADINGS)))
    parts.append(f"<details>{tag('summary', 'What the command printed')}{tag('pre', ''.join(log))}</details>")
    return [ready, w.HBox(links), w.HTML("".join(parts))]


def _unused(folder: str) -> str:
    names = (re.sub(r"(-\d+)?$", f"-{number}", folder, count=1) for number in count(2))
    return next(name for name in chain([folder], names) if not Path(name).exists())


def _image(chart: Any) -> str:
    data, sizes = picture(chart)
    if not sizes:
        return tag("p", data["text/plain"])
    source, width = f"data:image/png;base64,{data['image/png']}", sizes["image/png"]["width"]
    return f'<img src="{source}" width="{width}" alt="{escape(data["text/plain"])}">'
