import gzip
import hashlib
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from gpcore.datasets.catalogue import RawFile
from gpcore.datasets.download import RETRIES, DownloadError, fetch

BODY = b"1.0,2.0,yes\n" * 500
PAGE = b"\n<!DOCTYPE html><html><body>Please sign in</body></html>"
# The status, the body, and the length that the header promises.
ANSWERS = {
    "whole": (200, BODY, len(BODY)),
    "changed": (200, BODY.upper(), len(BODY)),
    "cut": (200, BODY[:100], len(BODY)),
    "page": (200, PAGE, len(PAGE)),
    "error": (500, b"", 0),
    "absent": (404, b"", 0),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        script = self.server.script
        status, body, length = ANSWERS[script.pop(0) if len(script) > 1 else script[0]]
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Gives the answers in its `script` in turn, and then the last one for ever."""
    monkeypatch.delenv("GPCORE_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.asked = ["whole"], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def file(server):
    return RawFile("rows.csv", f"{server.url}/upstream/1", hashlib.sha256(BODY).hexdigest())


@pytest.fixture
def destination(tmp_path):
    return tmp_path / "raw" / "rows.csv"


@pytest.fixture
def mirror(tmp_path, server, monkeypatch):
    (tmp_path / "mirror").mkdir()
    monkeypatch.setenv("GPCORE_MIRROR", str(tmp_path / "mirror"))
    return tmp_path / "mirror"


def test_passing_faults_are_retried(server, file, destination):
    server.script = ["error", "cut", "page", "whole"]
    fetch(file, destination)
    assert destination.read_bytes() == BODY
    assert list(destination.parent.iterdir()) == [destination]


@pytest.mark.parametrize(
    ("answer", "cause", "requests"),
    [
        ("changed", "checksum is", 1 + RETRIES),
        ("cut", "cut short", 1 + RETRIES),
        ("page", "HTML page", 1 + RETRIES),
        ("error", "answered 500", 1 + RETRIES),
        ("absent", "no such file", 1),
    ],
)
def test_a_lasting_fault_names_the_file_and_leaves_nothing(
    server, file, destination, answer, cause, requests
):
    server.script = [answer]
    with pytest.raises(DownloadError, match=f"rows.csv from .*{cause}.*set GPCORE_MIRROR"):
        fetch(file, destination)
    assert len(server.asked) == requests
    assert not destination.parent.exists()


def test_an_unreachable_host(file, destination):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/rows.csv"
        with pytest.raises(DownloadError, match=r"rows.csv.*unreachable.*Check the network"):
            fetch(replace(file, url=url), destination)
    assert not destination.parent.exists()


@pytest.mark.parametrize("prefix", ["", "file://"])
def test_a_mirror_folder_replaces_upstream(server, file, destination, mirror, monkeypatch, prefix):
    monkeypatch.setenv("GPCORE_MIRROR", f"{prefix}{mirror}")
    (mirror / "rows.csv").write_bytes(BODY)
    fetch(file, destination)
    assert destination.read_bytes() == BODY
    assert server.asked == []


def test_a_mirror_url_replaces_upstream(server, file, destination, monkeypatch):
    monkeypatch.setenv("GPCORE_MIRROR", f"{server.url}/mirror/")
    fetch(file, destination)
    server.script = ["absent"]
    with pytest.raises(DownloadError, match="Check GPCORE_MIRROR"):
        fetch(file, destination)
    assert destination.read_bytes() == BODY
    assert server.asked == ["/mirror/rows.csv"] * 2


@pytest.mark.parametrize(("content", "cause"), [(None, "no such file"), (b"x", "checksum is")])
def test_a_faulty_mirror_never_falls_back_on_upstream(
    server, file, destination, mirror, content, cause
):
    if content:
        (mirror / "rows.csv").write_bytes(content)
    with pytest.raises(DownloadError, match=f"rows.csv.*{cause}.*put a copy of {file.url}"):
        fetch(file, destination)
    assert server.asked == []
    assert not destination.parent.exists()


def test_a_write_that_fails_leaves_no_partial_file(file, destination):
    destination.mkdir(parents=True)
    with pytest.raises(DownloadError, match=r"Could not copy rows.csv.*free space"):
        fetch(file, destination)
    assert list(destination.parent.iterdir()) == [destination]


def test_a_gzip_file_is_checked_by_its_content(file, destination, mirror):
    file = replace(file, checksum_of="decompressed")
    for level in (1, 9):
        (mirror / "rows.csv").write_bytes(gzip.compress(BODY, level))
        fetch(file, destination)
    (mirror / "rows.csv").write_bytes(gzip.compress(BODY)[:-10])
    with pytest.raises(DownloadError, match="not a complete gzip file"):
        fetch(file, destination)
    assert gzip.decompress(destination.read_bytes()) == BODY


def test_a_file_checked_by_its_values_may_be_spelt_differently(file, destination, mirror):
    values = hashlib.sha256(b"1.0 0.5 Yes\n2.0 3.0 No").hexdigest()
    file = replace(file, sha256=values, checksum_of="values", skip_lines=1)
    (mirror / "rows.csv").write_bytes(b"a b type\r\n  1  .50 Yes\r\n2 3.0 No\r\n\r\n")
    fetch(file, destination)
    (mirror / "rows.csv").write_bytes(b"a b type\n1 .51 Yes\n2 3 No\n")
    with pytest.raises(DownloadError, match="checksum is"):
        fetch(file, destination)
