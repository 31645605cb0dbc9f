"""Check every lesson's stored output with nbval, in strict mode."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent

# These are stored without output. The report is tested through its command, and the form in a browser.
collect_ignore_glob = ["notebooks/report.ipynb", "notebooks/your_data.ipynb"]
collect_ignore_glob += ["notebooks/*/*"]  # reports that an earlier run of the capstone left behind
_environment = pytest.MonkeyPatch()


def pytest_configure(config: pytest.Config) -> None:
    config.option.nbval_sanitize_with = str(ROOT / "tests" / "course" / "nbval.cfg")


def pytest_collectstart(collector: pytest.Collector) -> None:
    """A table is compared by its plain text. An explorer's style has none, and is not stored."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """Fetch a lesson's data first, or skip it. Its kernel, which starts next, then downloads nothing."""
    if item.path.suffix == ".ipynb":
        from lesson_checks import require_data

        require_data(item.path)
        _environment.setenv("VOOMKIT_OFFLINE", "1")


def pytest_runtest_teardown() -> None:
    _environment.undo()
