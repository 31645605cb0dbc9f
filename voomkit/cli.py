"""The `voomkit` command."""

import argparse
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from voomkit import __version__
from voomkit.errors import InputError, Parser, require_choice, spelled_as_flags
from voomkit.resources import skip_slow_imports
from voomkit.staging import STOP_SIGNALS

# name: (module, summary). The module has `add_arguments(parser)` and `run(args)`, and its docstring is the
# command's description. It is imported only when its command is chosen. `args.typed` has the words as typed.
COMMANDS = {
    "report": ("voomkit.report.command", "analyse counts and write a report to send to a collaborator"),
    "start": ("voomkit.report.start.command", "open a form in JupyterLab that makes a report from two files"),
    "lessons": ("voomkit.course.handouts.copy", "copy the lessons into a folder"),
    "export": ("voomkit.course.handouts.export", "write the lessons as web pages that need no network"),
    "data": ("voomkit.course.handouts.data", "download the datasets into a folder, for use with no network"),
    "assign": ("voomkit.assignments.assign", "give each student their own data and questions"),
    "grade": ("voomkit.assignments.grade", "mark the answers that students hand in"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 0 for success, 2 for bad input, 130 after Ctrl-C and otherwise 1."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        _prepare_process()
        if not words or words[0].startswith("-"):
            overview = _overview()
            overview.parse_args(words)
            overview.print_help()
            return 0
        name, *arguments = words
        require_choice("command", name, COMMANDS)
        command = import_module(COMMANDS[name][0])
        parser = Parser(
            f"voomkit {name}",
            description=command.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.add_arguments(parser)
        with spelled_as_flags():
            command.run(parser.parse_intermixed_args(arguments, argparse.Namespace(typed=arguments)))
    except InputError as error:
        print(f"voomkit: {error}", file=sys.stderr)
        return 2
    except (OSError, MemoryError) as error:  # these are not bugs, so a traceback would not help
        print(f"voomkit: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("voomkit: interrupted", file=sys.stderr)
        return 130
    return 0


def _prepare_process() -> None:
    for number in STOP_SIGNALS:  # clean up after `kill` or a closed terminal as after Ctrl-C
        if signal.getsignal(number) == signal.SIG_DFL:  # a signal that nohup ignores stays ignored
            signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a letter of a name
    skip_slow_imports()


def _overview() -> argparse.ArgumentParser:
    parser = Parser(
        "voomkit",
        description="RNA-seq differential expression by limma-voom: lessons and reports.",
        epilog="`voomkit COMMAND --help` describes a command.",
    )
    parser.add_argument("--version", action="version", version=f"voomkit {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
