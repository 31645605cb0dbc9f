"""Fill a folder with the datasets that the lessons download, for a class with no network.

Copy the folder to each computer and set the environment variable VOOMKIT_DATA to it.
Files that are already there are kept, so the command can be run again after a failure.
"""

import argparse
import shutil
from collections.abc import Iterable
from pathlib import Path

from voomkit.datasets.download import fetch, registry, replacing
from voomkit.errors import InputError, require_choice


def download_to(folder: str | Path, datasets: Iterable[str] | None = None) -> list[Path]:
    """Put checked copies of the files of some datasets, by default all, in `folder`. Return their paths."""
    sources = list(registry().values())
    if datasets is not None:
        chosen = [datasets] if isinstance(datasets, str) else list(datasets)
        for name in chosen:
            require_choice("dataset to download", name, dict.fromkeys(s.dataset for s in sources))
        sources = [source for source in sources if source.dataset in chosen]
    folder = Path(folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for source in sources:
            if not source.is_at(folder / source.file):
                with replacing(folder / source.file) as partial:
                    shutil.copyfile(fetch(source), partial)
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}); choose another folder.") from None
    return [folder / source.file for source in sources]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("datasets", nargs="*", metavar="DATASET", help="the datasets to fetch (default: all)")
    parser.add_argument("--to", required=True, type=Path, metavar="DIR", help="the folder to fill")


def run(args: argparse.Namespace) -> None:
    paths = download_to(args.to, args.datasets or None)
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    print(f"The data is ready ({megabytes:.1f} MB). To use it with no network, set")
    print(f"VOOMKIT_DATA={paths[0].parent.resolve()}")
