import subprocess
import sys

import pytest

SCRIPT = """
import multiprocessing, polyad

def score_sentence(text):
    try:
        return polyad.score([text])["status"][0]
    except polyad.PolyadError as error:
        return str(error)

print(score_sentence("The chef cooked the pasta."))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(score_sentence, ["The dog bit the man."]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_forked_worker_raises_instead_of_hanging():
    process = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=120)
    in_parent, in_child = process.stdout.splitlines()
    assert in_parent == "ok"
    assert "spawn" in in_child
