"""The form's menus, without a browser."""

from pathlib import Path

from voomkit.report.start.form import Menus
from voomkit.report.start.widgets import FilePicker


def test_any_column_with_groups_can_be_compared_and_the_menus_exchange(airway):
    data = airway.replace(samples=airway.samples[["dex"]].rename(columns={"dex": "batch"}))
    menus = Menus(data, ["counts.csv"])
    before = menus.level.value, menus.reference.value
    menus.level.value = menus.reference.value
    assert (menus.reference.value, menus.level.value) == before
    assert not menus.button.disabled and not menus.choice_message.value


def test_another_column_gets_its_own_reference(airway):
    menus = Menus(airway, ["counts.csv"])
    menus.column.value = "cell"
    menus.column.value = "dex"
    assert (menus.level.value, menus.reference.value) == ("trt", "untrt")


def test_files_in_a_subfolder_are_offered_and_a_folder_is_no_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    Path("study/sheet.csv").touch()
    for folders, expected in [(True, ["study/", "study/sheet.csv"]), (False, ["study/sheet.csv"])]:
        assert [label for label, _ in FilePicker("File", "", print, folders).menu.options][1:] == expected
