"""Access control, and cleanup of uploads and subprocesses."""

import io
import os
import signal
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from polyad import PolyadError
from polyad.explorer import uploads
from polyad.explorer.app import create_app
from polyad.explorer.pages import common
from polyad.explorer.server import create_server
from polyad.explorer.uploads import UploadStore

PASTE_FORM = {"pasted": "The dog bites the man."}


@pytest.fixture
def isolated_state(state, tmp_path):
    return replace(state, uploads=UploadStore(tmp_path / "uploads"), indexing_jobs={})


@pytest.fixture
def client(isolated_state):
    return create_app(isolated_state, "key").test_client()


def list_upload_directories(isolated_state):
    return list(isolated_state.uploads.root.glob("*"))


def test_requests_require_key_and_trusted_host(client, isolated_state):
    assert client.get("/key/stimuli").status_code == 200
    for response in (client.get("/stimuli"), client.post("/stimuli", data=PASTE_FORM)):
        assert (response.status_code, "key" in response.text) == (404, False)
    assert client.get("/key/stimuli", headers={"Host": "elsewhere.test"}).status_code == 400
    assert list_upload_directories(isolated_state) == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.test"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_cross_site_post_is_rejected(client, isolated_state, headers):
    assert client.post("/key/stimuli", data=PASTE_FORM, headers=headers).status_code == 403
    assert list_upload_directories(isolated_state) == []


def test_upload_is_sanitized_and_private(client, isolated_state):
    client.post("/key/stimuli", data={"table": (io.BytesIO(b"The dog barked."), "../../.up.txt")})
    (upload,) = isolated_state.uploads.list_uploads("stimuli")
    (file,) = upload.list_files()
    assert file.name == "_up.txt"
    assert [
        path.stat().st_mode & 0o077 for path in (isolated_state.uploads.root, upload.directory, file)
    ] == [0, 0, 0]


def test_duplicate_filenames_are_made_unique(isolated_state):
    upload = isolated_state.uploads.stage("corpus", "duplicates")
    for text in (b"one", b"two"):
        upload.add_file("a.txt", io.BytesIO(text))
    assert {file.read_bytes() for file in upload.list_files()} == {b"one", b"two"}


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [(b"x" * 1_100_000, "the limit is 1 MB"), (b"\xff\xfe\x00", "a.csv is not UTF-8")],
    ids=["size", "bytes"],
)
def test_rejected_upload_is_deleted(client, isolated_state, monkeypatch, content, expected_message):
    monkeypatch.setitem(uploads.MAX_UPLOAD_MEGABYTES, "stimuli", 1)
    response = client.post("/key/stimuli", data={"table": (io.BytesIO(content), "a.csv")})
    assert (
        response.status_code,
        expected_message in response.text,
        list_upload_directories(isolated_state),
    ) == (400, True, [])


def test_failed_indexing_reports_error_and_cleans_up(client, isolated_state):
    url = client.post("/key/corpora", data={"files": (io.BytesIO(b"%PDF-1.4"), "book.pdf")}).location
    (job,) = isolated_state.indexing_jobs.values()
    job.wait()
    assert "its files were deleted. book.pdf is a PDF file" in client.get(url).text
    assert list_upload_directories(isolated_state) == []


def test_cancelled_indexing_deletes_upload(client, isolated_state):
    url = client.post("/key/corpora", data={"files": (io.BytesIO(b"The dog barked."), "a.txt")}).location
    assert client.get(url).status_code == 202
    assert "You cancelled" in client.post(f"{url}/cancel", follow_redirects=True).text
    assert list_upload_directories(isolated_state) == []


def test_orphaned_staging_directories_are_removed(isolated_state):
    with subprocess.Popen([sys.executable, "-c", ""]) as exited_process:
        live_directory = isolated_state.uploads.stage("corpus", "ours").directory
    (isolated_state.uploads.root / f"draft-{exited_process.pid}-0123abcd").mkdir()
    UploadStore(isolated_state.uploads.root)
    assert list_upload_directories(isolated_state) == [live_directory]


def test_slow_job_shows_progress_then_result(client, monkeypatch):
    from polyad.explorer.pages import studies

    resume, profile = threading.Event(), studies._STUDIES["profile"]
    monkeypatch.setitem(
        studies._STUDIES, "profile", lambda *args, **kwargs: resume.wait() and profile(*args, **kwargs)
    )
    monkeypatch.setattr(common, "_JOB_TIMEOUT_SECONDS", 0)
    pending_response = client.get("/key/profile?word=thief")
    assert (pending_response.status_code, "<progress" in pending_response.text) == (202, True)
    resume.set()
    assert b"undergoes,arrest,30" in client.get("/key/profile/table.csv?word=thief").data
    assert client.get("/key/profile?word=thief").status_code == 200


def test_server_binds_loopback_and_rejects_busy_port(state):
    server, url = create_server(state, 0)
    assert (server.socket.family, server.socket.getsockname()[0]) == (socket.AF_INET, "127.0.0.1")
    with pytest.raises(PolyadError, match="Cannot use port"):
        create_server(state, urlsplit(url).port)
    server.server_close()


def test_explore_command_serves_until_interrupted(state, tmp_path):
    command = [sys.executable, "-m", "polyad", "explore", "--no-browser", "-m", state.model_path]
    fetch, environment = build_opener(ProxyHandler({})).open, os.environ | {"POLYAD_DATA": str(tmp_path)}

    def restore_sigint():  # a background test run ignores SIGINT, and the child would inherit that
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=restore_sigint, env=environment
    ) as process:
        try:
            url = process.stdout.readline().strip()
            assert b"Swap the roles" in fetch(url + "?q=dog+bites+man").read()
            assert b"There is no corpus yet" in fetch(url + "search").read()
            with pytest.raises(HTTPError, match="404"):
                fetch(f"http://{urlsplit(url).netloc}/")
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_indexing_process_exits_with_parent():
    script = "import sys; from polyad.explorer.indexing_process import _exit_with_parent; print(flush=True); _exit_with_parent(int(sys.argv[1]))"
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as explorer,
        subprocess.Popen(
            [sys.executable, "-c", script, str(explorer.pid)], stdout=subprocess.PIPE
        ) as indexer,
    ):
        indexer.stdout.readline()
        assert indexer.poll() is None
        explorer.kill()
        assert indexer.wait() == 1
