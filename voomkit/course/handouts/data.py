"""Fill a folder with the datasets that the lessons download, for a class with no network.

Copy the folder to each computer and set the environment variable VOOMKIT_DATA to it.
Files that are already there are kept, so the command can be run again after a failure.
"""

import argparse
from pathlib import Path

from voomkit.datasets import download_to


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("datasets", nargs="*", metavar="DATASET", help="the datasets to fetch (default: all)")
    parser.add_argument("--to", required=True, type=Path, metavar="DIR", help="the folder to fill")


def run(args: argparse.Namespace) -> None:
    paths = download_to(args.to, args.datasets or None)
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    print(f"The data is ready ({megabytes:.1f} MB). To use it with no network, set")
    print(f"VOOMKIT_DATA={paths[0].parent.resolve()}")
