import subprocess
import sys

import pandas as pd
import pytest

from voomkit import plots
from voomkit.plots import theme

FRAME = pd.DataFrame({"dose": [1, 2], "level": [3, 4]})


def test_a_text_alternative_is_the_charts_own_or_its_parts_or_its_titles():
    plain, first = (
        plots.lines(FRAME, "dose", "level"),
        plots.scatter(FRAME, "dose", "level", description="One."),
    )
    both = plots.beside(plots.overlay(first, plain), theme.described(plain, "Two."))
    texts = [theme.description_of(chart.to_dict()) for chart in (both, theme.described(both, "All."), plain)]
    assert texts == ["One. Two.", "All.", "Chart of level, dose."]


def test_a_level_keeps_its_colour_in_any_order_and_shares_it_with_none():
    assert theme.colours(["trt", "untrt"]) == {"trt": theme.TREATED, "untrt": theme.CONTROL}
    chosen = theme.colours(["other", "Control", "down", "treated", "up"])
    assert chosen["Control"] == theme.CONTROL and len(set(chosen.values())) == 5


@pytest.mark.skipif(sys.platform != "linux", reason="ulimit -v")
def test_a_limit_on_address_space_costs_the_picture_and_not_the_process():
    code = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (32 * 2**30, 32 * 2**30))
from voomkit.plots.files import picture
print(picture({"mark": "point", "description": "A point."})[0]["text/plain"])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).startswith("A point. (")
