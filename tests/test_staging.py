import errno
import json
import os
from pathlib import Path

import pytest
from report_helpers import contents

import voomkit as vk
from voomkit.staging import MANIFEST, checksum, is_output, staged


def write(folder, files, inputs=(), job="report", **options):
    with staged(folder, inputs, job=job, **options) as stage:
        for name, text in files.items():
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_bytes(text)


def visible(folder):
    return {name: text for name, text in contents(folder).items() if name != MANIFEST}


def test_only_the_last_runs_own_files_go(tmp_path):
    write(tmp_path, {"page": b"1", "tables/old": b"1", "sets/old": b"1", "book.xlsx": b"1", "noted": b"1"})
    for name in ("tables/mine", "book.xlsx", "noted", "log.tsv"):
        (tmp_path / name).write_bytes(b"mine")
    write(tmp_path, {"page": b"2", "tables/new": b"2", "book.xlsx": b"2", "log.tsv": b"2"})
    mine = dict.fromkeys(["tables/mine", "book.kept-1.xlsx", "noted.kept-1", "log.kept-1.tsv"], b"mine")
    assert visible(tmp_path) == mine | dict.fromkeys(["page", "tables/new", "book.xlsx", "log.tsv"], b"2")
    assert not (tmp_path / "sets").exists()


def test_an_interrupted_run_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "a" / "b") as stage:
        (stage / "half").touch()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_file_that_cannot_move_undoes_the_rest(tmp_path, monkeypatch):
    write(tmp_path, {"a": b"1", "b": b"1"})
    before, replace = contents(tmp_path), Path.replace

    def locked(source, target):
        if source.parts[-2:] == ("new", "b"):
            raise PermissionError(13, "in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(vk.InputError, match="in use"):
        write(tmp_path, {"a": b"2", "b": b"2"})
    assert contents(tmp_path) == before


def test_the_list_of_own_files_cannot_reach_outside(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "thesis").write_bytes(b"mine")
    listed = {"jobs": {"report": {"../thesis": checksum(tmp_path / "thesis")}}}
    (tmp_path / "out" / MANIFEST).write_text(json.dumps(listed), encoding="utf-8")
    write(tmp_path / "out", {"a": b"1"})
    assert (tmp_path / "thesis").read_bytes() == b"mine"


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(vk.InputError, match="'out' is a file"):
        write(tmp_path / "out" / "deeper", {})


def test_an_input_is_neither_deleted_nor_written_over(tmp_path):
    write(tmp_path, {"tables/old": b"1", "log.tsv": b"1"})
    write(tmp_path, {"log.tsv": b"2"}, [tmp_path / "tables/old"])
    with pytest.raises(vk.InputError, match="log.tsv is an input"):
        write(tmp_path, {"log.tsv": b"3"}, [tmp_path / "log.tsv"])
    assert visible(tmp_path) == {"tables/old": b"1", "log.tsv": b"2"}


def test_output_is_told_from_the_users_files(tmp_path):
    write(tmp_path, {"book.xlsx": b"1", "tables/x.tsv": b"1"})
    ours, theirs = (
        ["book.xlsx", "book.kept-2.xlsx", "tables", "tables/x.tsv"],
        ["book", "tab", "tables/y.tsv"],
    )
    assert [name for name in ours + theirs if is_output(tmp_path / name)] == ours


def test_a_killed_runs_folder_is_swept_a_day_later(tmp_path):
    with staged(tmp_path) as live, staged(tmp_path) as killed:
        os.utime(killed.parent, (0, 0))
        write(tmp_path, {})
        assert {path.name for path in tmp_path.iterdir()} == {live.parent.name, MANIFEST}
        killed.mkdir(parents=True)


def test_one_job_never_deletes_anothers_files(tmp_path):
    write(tmp_path, {"report.html": b"1", "marks.csv": b"1"})
    write(tmp_path, {"index.html": b"2", "marks.csv": b"2"}, job="grade")
    write(tmp_path, {"report.html": b"3"})
    expected = {"report.html": b"3", "index.html": b"2", "marks.csv": b"2", "marks.kept-1.csv": b"1"}
    assert visible(tmp_path) == expected


def test_part_of_a_job_keeps_the_rest_until_the_whole_is_redone(tmp_path):
    write(tmp_path, {"one": b"1", "index": b"1"}, keep_rest=True)
    write(tmp_path, {"two": b"2", "index": b"2"}, keep_rest=True)
    assert visible(tmp_path) == {"one": b"1", "two": b"2", "index": b"2"}
    write(tmp_path, {"index": b"3"})
    assert visible(tmp_path) == {"index": b"3"}


@pytest.mark.parametrize(("job", "left"), [("report", ["new"]), ("export", ["analysis.yaml", "new"])])
def test_a_list_of_format_1_belongs_to_the_command_that_wrote_it(tmp_path, job, left):
    (tmp_path / "analysis.yaml").write_bytes(b"1")
    listed = {"format": 1, "files": {"analysis.yaml": checksum(tmp_path / "analysis.yaml")}}
    (tmp_path / MANIFEST).write_text(json.dumps(listed), encoding="utf-8")
    write(tmp_path, {"new": b"2"}, job=job)
    assert sorted(visible(tmp_path)) == left


def test_what_was_made_from_the_last_run_is_renamed(tmp_path):
    write(tmp_path, {"limma/analysis.R": b"1"})
    (tmp_path / "limma/results").mkdir()
    (tmp_path / "limma/results/dex.tsv").write_bytes(b"1")
    write(tmp_path, {"limma/analysis.R": b"2"}, derived=["limma/results"])
    assert visible(tmp_path) == {"limma/analysis.R": b"2", "limma/results.kept-1/dex.tsv": b"1"}


@pytest.mark.parametrize("text", [b"1", b"2"])
def test_a_name_may_change_case_on_a_disk_that_ignores_it(tmp_path, monkeypatch, text):
    def as_stored(path):
        parent, name = os.path.split(str(path))
        names = os.listdir(parent) if os.path.isdir(parent) else []  # noqa: PTH112, PTH208
        return parent + os.sep + next((other for other in names if other.lower() == name.lower()), name)

    monkeypatch.setattr(Path, "__fspath__", as_stored)
    write(tmp_path, {"dex.tsv": b"1"})
    assert (tmp_path / "DEX.tsv").exists()
    write(tmp_path, {"Dex.tsv": text})
    assert visible(tmp_path) == {"Dex.tsv": text}


def test_a_missing_drive_is_one_message(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(vk.InputError, match="there is no drive"):
        patch.setattr(Path, "exists", lambda _: False)
        write(tmp_path, {})


def test_a_full_disk_is_one_message(tmp_path):
    with pytest.raises(vk.InputError, match="make room"), staged(tmp_path):
        raise OSError(errno.ENOSPC, "No space left on device")
