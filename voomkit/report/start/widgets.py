"""The form's parts: text that stays text, and files that pass between the browser and the kernel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as w
import pandas as pd
import traitlets

from voomkit.errors import InputError, spelled_as_flags
from voomkit.report.start.proposals import write_new
from voomkit.staging import is_output

_MOST_LISTED = 30  # files of one subfolder
MAX_UPLOAD = 2**30  # bytes, which is also the most that the reader takes


def tag(name: str, text: object) -> str:
    return f"<{name}>{escape(str(text))}</{name}>"


def table(frame: pd.DataFrame) -> str:
    return frame.to_html(index=False, border=0, na_rep="", float_format="{:.3g}".format)


class Message(w.HTML):
    """A place beside a control for what went wrong."""

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Show any error of the block here. Jupyter would put it in a log that nobody opens."""
        self.value = ""
        try:
            with spelled_as_flags():
                yield
        except Exception as error:
            text = str(error) if isinstance(error, InputError | OSError) else f"voomkit failed: {error!r}"
            self.value = f'<p role="alert">{escape(text)}</p>'


class Transfer(anywidget.AnyWidget):
    """A button that uploads a file or, given `content`, a link that downloads it as `name` or opens it."""

    _esm = Path(__file__).with_name("transfer.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("form.css").read_text(encoding="utf-8")
    label = traitlets.Unicode().tag(sync=True)
    name = traitlets.Unicode().tag(sync=True)
    content = traitlets.Bytes(None, allow_none=True).tag(sync=True)


class FilePicker(w.VBox):
    """A menu of the files here and in the folders here, and a button that adds one by uploading it."""

    def __init__(self, label: str, nothing: str, chosen: Callable[[Message], None], folders: bool) -> None:
        self.menu, self.message = w.Dropdown(description=label), Message()
        self._nothing, self._chosen, self._folders = nothing, chosen, folders
        self._received = bytearray()
        self._upload = Transfer(label=f"Upload {label.lower()}")
        self._upload.on_msg(self._receive)
        self.menu.observe(self._changed, "value")
        self._list()
        super().__init__([w.HBox([self.menu, self._upload]), self.message])

    def choose(self, path: Path) -> None:
        self._list()
        self.menu.value = path.name

    def _changed(self, _: Any) -> None:
        self._chosen(self.message)

    def _list(self) -> None:
        paths = [path for path in Path().glob("[!.]*") if not is_output(path)]
        paths += [inner for path in paths for inner in islice(path.glob("[!.]*.*"), _MOST_LISTED)]
        paths = [path for path in paths if path.suffix != ".ipynb" and (self._folders or path.is_file())]
        self.menu.unobserve(self._changed, "value")
        choices = sorted((path.as_posix() + ("/" if path.is_dir() else ""), str(path)) for path in paths)
        self.menu.options = [(self._nothing, ""), *choices]
        self.menu.value = ""
        self.menu.observe(self._changed, "value")

    def _receive(self, _: Any, file: dict[str, Any], pieces: list[memoryview]) -> None:
        more, saved = False, None
        with self.message.catching():
            if file["size"] > MAX_UPLOAD:
                raise InputError(f"{file['name']} is larger than 1 GB, which is the limit.")
            self._received[file["start"] :] = pieces[0]
            if not (more := len(self._received) < file["size"]):
                saved = write_new(Path(Path(file["name"]).name), bytes(self._received))
                self._received.clear()
        self._upload.send({"more": more})
        if saved:
            self.choose(saved)
