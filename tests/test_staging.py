import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest
from report_helpers import contents

import voomkit as vk
from voomkit.staging import MANIFEST, checksum, is_output, staged


def write(folder, files, inputs=()):
    with staged(folder, inputs) as stage:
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
    mine = dict.fromkeys(["tables/mine", "book.kept-1.xlsx", "noted", "log.kept-1.tsv"], b"mine")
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
    listed = {"files": {"../thesis": checksum(tmp_path / "thesis")}}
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


def test_a_killed_runs_folder_is_swept_and_a_live_ones_is_not(tmp_path):
    code = "import os, pathlib, voomkit.staging as s\nwith s.staged(pathlib.Path()): os._exit(0)"
    with staged(tmp_path) as live:
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
        assert len(list(tmp_path.iterdir())) == 2
        write(tmp_path, {})
        assert {path.name for path in tmp_path.iterdir()} == {live.parent.name, MANIFEST}


def test_a_full_disk_is_one_message(tmp_path):
    with pytest.raises(vk.InputError, match="make room"), staged(tmp_path):
        raise OSError(errno.ENOSPC, "No space left on device")
