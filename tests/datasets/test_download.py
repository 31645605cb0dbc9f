"""Downloads, against a server on the loopback interface. No test here knows a real URL."""

import hashlib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pandas as pd
import pytest

import voomkit as vk
from voomkit.cli import main
from voomkit.datasets import download
from voomkit.datasets.download import DataUnavailable, Source, fetch

# "nan" is a fly gene, and "NA" must survive too.
CONTENT = b"gene\ta\tb\nnan\t1\t2\nNA\t3\t4\n" + b"".join(b"g%d\t5\t6\n" % i for i in range(500))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        mode = self.server.first.pop(0) if self.server.first else self.server.mode
        if mode == "silent":
            self.server.finished.wait(10)
            return
        if isinstance(mode, tuple):
            self.send_response(mode[0])
            self.send_header("Retry-After", mode[1])
            self.end_headers()
            return
        body = b"<html>Log in to the wifi</html>" if mode == "portal" else CONTENT
        self.send_response(404 if mode == "missing" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:2000] if mode in ("cut", "stall") else body)
        if mode == "stall":
            self.server.finished.wait(10)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.mode, server.requests, server.finished = "good", 0, threading.Event()
        server.first = []  # the modes of the first requests; a pair is a status and its Retry-After
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


def source_on(port):
    return Source("toy.txt", "toy", hashlib.sha256(CONTENT).hexdigest(), f"http://127.0.0.1:{port}/toy.txt")


@pytest.fixture(autouse=True)
def source(server, monkeypatch, tmp_path):
    source = source_on(server.server_port)
    monkeypatch.delenv("VOOMKIT_DATA", raising=False)
    monkeypatch.delenv("VOOMKIT_OFFLINE", raising=False)
    monkeypatch.setenv("VOOMKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "registry", lambda: {source.file: source})
    monkeypatch.setattr(download, "_r_objects", toy_objects)
    return source


def toy_objects(path):
    return {"toy": SimpleNamespace(counts=pd.read_csv(path, sep="\t", index_col=0, keep_default_na=False))}


def toy_counts(file):
    return download.r_table(file, "toy/counts")


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds slept, on a clock that only sleeping moves."""
    slept = []
    clock = SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept), time=time.time)
    monkeypatch.setattr(download, "time", clock)
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    return slept


@pytest.fixture
def folder(monkeypatch, tmp_path):
    (tmp_path / "class").mkdir()
    monkeypatch.setenv("VOOMKIT_DATA", str(tmp_path / "class"))
    return tmp_path / "class"


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_file_is_downloaded_once_with_a_bar_on_a_terminal(source, server, capsys, monkeypatch, is_terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    assert fetch(source).read_bytes() == fetch(source).read_bytes() == CONTENT
    assert server.requests == 1
    shown = capsys.readouterr().err
    assert "100%" in shown if is_terminal else shown == ""


@pytest.mark.parametrize("mode", ["stall", "silent"])
def test_a_stalled_download_gets_all_its_attempts(source, server, monkeypatch, mode):
    server.first = [mode] * 4
    monkeypatch.setattr(download, "TIMEOUT", (3, 0.3))
    assert fetch(source).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("mode", "reason"),
    [("portal", "wrong checksum"), ("cut", "broke off"), ("stall", "broke off"), ("missing", "HTTP 404")],
)
def test_a_bad_download_leaves_nothing_behind(source, server, tmp_path, monkeypatch, mode, reason):
    server.mode = mode
    with monkeypatch.context() as patch, pytest.raises(DataUnavailable, match=reason):
        patch.setattr(download, "TIMEOUT", (3, 0.3 if mode == "stall" else 10))
        fetch(source)
    assert files_in(tmp_path) == []
    server.mode = "good"
    assert fetch(source).read_bytes() == CONTENT


def test_a_busy_server_is_given_the_time_that_it_asks_for(source, server, pauses, capsys):
    server.first = [(429, "20"), (503, formatdate(time.time() + 60, usegmt=True)), (502, "0"), "cut"]
    assert fetch(source).read_bytes() == CONTENT
    for pause, (least, most) in zip(
        filter(None, pauses), [(20, 20), (50, 60), (2, 4), (4, 6), (8, 10)], strict=True
    ):
        assert least <= pause <= most
    assert capsys.readouterr().err.count("Trying again") == 4


@pytest.mark.parametrize(
    ("modes", "requests", "reason"),
    [
        ([(503, "1")], 5, "busy"),
        ([(503, "1"), "cut"], 5, "busy"),
        (["cut", (503, "1")], 5, "broke off"),
        ([(429, "50")], 3, "pause of 50 s"),
        ([(429, "3600")], 1, "pause of 3,600 s"),
        (["missing"], 1, "HTTP 404"),
    ],
)
def test_retries_come_to_an_end(source, server, pauses, modes, requests, reason):
    server.first = modes * 30
    with pytest.raises(DataUnavailable, match=reason):
        fetch(source)
    assert server.requests == requests and sum(pauses) <= 120


def test_ctrl_c_leaves_nothing_behind(source, tmp_path, monkeypatch):
    def interrupt(self, n):
        raise KeyboardInterrupt

    monkeypatch.setattr("tqdm.tqdm.update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fetch(source)
    assert files_in(tmp_path) == []


def test_with_no_network_the_message_names_the_url_and_the_remedy(capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        source = source_on(closed.getsockname()[1])
        with pytest.raises(vk.InputError, match="VOOMKIT_DATA") as error:
            fetch(source)
    assert source.url in str(error.value)
    assert capsys.readouterr().err == ""


def test_a_damaged_cache_is_replaced(source):
    fetch(source).write_bytes(CONTENT[:-1])
    assert fetch(source).read_bytes() == CONTENT


def test_the_data_folder_comes_first_and_is_not_written_to(source, server, folder):
    (folder / source.file).write_bytes(CONTENT)
    assert len(toy_counts(source.file)) == 502
    assert server.requests == 0
    assert files_in(folder) == [source.file]


def test_a_damaged_file_in_the_data_folder_is_named_and_never_used(source, server, folder):
    (folder / source.file).write_bytes(b"damaged")
    server.mode = "missing"
    with pytest.raises(DataUnavailable, match="damaged copy"):
        fetch(source)
    server.mode = "good"
    assert fetch(source).read_bytes() == CONTENT
    assert (folder / source.file).read_bytes() == b"damaged"


def test_offline_makes_no_request_and_points_out_a_mistyped_folder(source, server, monkeypatch, tmp_path):
    monkeypatch.setenv("VOOMKIT_OFFLINE", "1")
    monkeypatch.setenv("VOOMKIT_DATA", str(tmp_path / "typo"))
    with pytest.raises(DataUnavailable, match="VOOMKIT_OFFLINE.*typo.*not a folder"):
        fetch(source)
    assert server.requests == 0


def test_the_parsed_form_is_reused_and_equals_the_first_load(source, monkeypatch):
    first = toy_counts(source.file)
    assert list(download.r_table(source.file, "toy/counts", second="b")) == ["second"]
    monkeypatch.delattr(download, "_r_objects")
    pd.testing.assert_frame_equal(toy_counts(source.file), first)
    assert first.loc[["nan", "NA"]].to_numpy().tolist() == [[1, 2], [3, 4]]


def test_a_truncated_parsed_form_is_rebuilt(source, tmp_path):
    first = toy_counts(source.file)
    (entry,) = (tmp_path / "cache" / "parsed").iterdir()
    entry.write_bytes(entry.read_bytes()[:100])
    pd.testing.assert_frame_equal(toy_counts(source.file), first)
    assert entry.stat().st_size > 100


def test_an_unwritable_cache_matters_only_for_downloads(source, folder, tmp_path):
    (tmp_path / "cache").write_bytes(b"a file in the way")
    with pytest.raises(DataUnavailable, match="VOOMKIT_CACHE"):
        toy_counts(source.file)
    (folder / source.file).write_bytes(CONTENT)
    assert len(toy_counts(source.file)) == 502


def test_simultaneous_first_loads_agree(source, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(toy_counts, [source.file] * 4))
    assert [table.to_numpy().sum() for table in loaded] == [10 + 11 * 500] * 4
    assert len(files_in(tmp_path)) == 2


def test_the_command_fills_a_folder_that_works_offline(source, tmp_path, monkeypatch, capsys):
    target = tmp_path / "usb stick" / "données"
    assert main(["data", "--to", str(target)]) == 0
    assert f"VOOMKIT_DATA={target.resolve()}" in capsys.readouterr().out
    assert files_in(target) == [source.file]
    monkeypatch.setenv("VOOMKIT_DATA", str(target))
    monkeypatch.setenv("VOOMKIT_OFFLINE", "1")
    monkeypatch.setenv("VOOMKIT_CACHE", str(tmp_path / "another computer"))
    assert fetch(source) == target / source.file


def test_the_command_repairs_a_damaged_copy_and_keeps_other_files(source, folder):
    (folder / source.file).write_bytes(b"damaged")
    (folder / "notes.txt").write_bytes(b"mine")
    assert vk.datasets.download_to(folder, "toy") == [folder / source.file]
    assert (folder / source.file).read_bytes() == CONTENT
    assert (folder / "notes.txt").read_bytes() == b"mine"


def test_the_command_explains_its_failures(server, tmp_path, capsys):
    (tmp_path / "file").write_bytes(b"")
    server.mode = "missing"
    for arguments, message in [
        (["--to", str(tmp_path / "file")], "choose another folder"),
        (["--to", str(tmp_path / "new"), "toys"], "did you mean 'toy'"),
        (["--to", str(tmp_path / "new")], "HTTP 404"),
    ]:
        assert main(["data", *arguments]) == 2
        assert message in capsys.readouterr().err
