"""A report's page alone, without the other files."""

from report_helpers import run_of

from voomkit.report.page.page import page


def written(given, folder):
    run = run_of(given)
    (folder / "report.html").write_text(page(run), encoding="utf-8")
    return run, folder / "report.html"
