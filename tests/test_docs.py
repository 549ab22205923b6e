"""Every example in the README, the docs and `--help` runs, page by page, in a temporary directory.

A block with a title is a file that the page tells the user to save, and one marked `output` is what the block
before it prints. The files in examples/ and the sample corpus stand in for the user's own.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import textwrap
import tomllib
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from urllib.request import ProxyHandler, build_opener

import dask
import pytest
from werkzeug.serving import BaseWSGIServer

import polyad
from polyad.cli import COMMANDS
from polyad.evaluation import evaluate, files
from polyad.evaluation.benchmarks import DEFAULT_BENCHMARKS
from polyad.models import registry
from polyad.workflows.reproduction.experiments import PAPER_TABLES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^( *)```(\w*) ?(output|title="[^"]+")?\n(.*?)^\1```', re.MULTILINE | re.DOTALL)
# Marker text in an example -> the module that it needs, which `make optional` installs.
OPTIONAL_MODULES = {
    "de_core": "de_core_news_sm",
    "lambeq": "lambeq",
}


def find_code_blocks(page):
    matches = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, attribute, textwrap.dedent(text)) for _, language, attribute, text in matches]


class ExampleRunner:
    """Runs a page's examples in order, in one namespace."""

    def __init__(self, run_cli, capsys, stack):
        self.run_cli, self.capsys, self.stack, self.namespace = run_cli, capsys, stack, {}
        with socket.create_server(("127.0.0.1", 0)) as listener:
            # A cluster is one worker on this machine.
            self.placeholders = {
                "HOST": "127.0.0.1",
                "8786": str(listener.getsockname()[1]),
                "--nworkers 16": "--no-nanny",
                "=16,\n": "=1,\n",
                "jobs=4": "jobs=1",
                "/scratch/me": str(Path.cwd()),
            }

    def run(self, language, text):
        """Run one block, and return its output."""
        for marker, module in OPTIONAL_MODULES.items():
            if marker in text and find_spec(module) is None:
                pytest.skip(f"{module} is not installed; `make optional` gets it")
        for placeholder, replacement in self.placeholders.items():
            text = text.replace(placeholder, replacement)
        if language == "sh":
            return "".join(self._run_command(shlex.split(line, comments=True)) for line in text.splitlines())
        exec(compile(text, "example", "exec"), self.namespace)
        return self.capsys.readouterr().out

    def _run_command(self, argv):
        match argv:
            case [*command, ">", file]:
                Path(file).write_text(self._run_command(command), encoding="utf-8")
            case [*command, "|", "head", _]:
                return self._run_command(command)
            case ["polyad", *arguments]:
                result = self.run_cli(*arguments)
                assert result.exit_code == 0, f"{argv}\n{result.stderr}"
                return result.stdout
            case ["dask", *arguments]:
                no_dashboard = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
                process = subprocess.Popen(
                    [sys.executable, "-m", "dask", *arguments, *no_dashboard], stderr=subprocess.DEVNULL
                )
                self.stack.callback(lambda: (process.kill(), process.wait()))
            # The rest set a machine up, so they are only checked here. .ci/run and .ci/install run their like.
            case ["pip", "install", requirement]:
                extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
                    "optional-dependencies"
                ]
                assert set(re.fullmatch(r"\.\[(.*)\]", requirement)[1].split(",")) <= extras.keys()
            case ["make", target]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text()
            case ["python", "-m", "spacy", "download", pipeline]:
                assert pipeline in OPTIONAL_MODULES.values()
            case _:
                pytest.fail(f"No way to run {argv}")
        return ""


def serve_one_page(server):
    Thread(target=server.handle_request).start()
    path = next(rule.rule for rule in server.app.url_map.iter_rules("phrases.phrase"))
    assert b"Polyad" in build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{server.port}{path}").read()


def split_into_documents(text):
    sentences = text.partition("\n")[2].strip().split("\n\n")
    return "".join(
        f"# newdoc id = d{index}\n# meta::year = {1900 + 4 * index}\n# meta::party = {'Whig' if index % 2 else 'Tory'}\n"
        + "".join(f"{sentence}\n\n" for sentence in sentences[index::8])
        for index in range(8)
    )


@pytest.fixture
def runner(sample_corpus, trained_model, run_cli, capsys, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("corpus").mkdir()
    Path("corpus/sample.conllu").write_text(split_into_documents(sample_corpus.read_text()))
    polyad.index("corpus", "archive")
    trained_model("default").save("my-model")
    trained_model("van-de-cruys").save("latent")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_registered_classes", {})
    monkeypatch.setattr(files, "_download", lambda name: Path("judgements", name))
    monkeypatch.setattr(evaluate, "DEFAULT_BENCHMARKS", ["gs11", "ks14"])
    monkeypatch.setattr(BaseWSGIServer, "serve_forever", serve_one_page)
    for table in PAPER_TABLES.values():
        monkeypatch.setitem(table, "rows", table["rows"][2:3])
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("POLYAD_CACHE", os.environ["POLYAD_CACHE"])  # an example changes it
    loopback_options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with ExitStack() as stack, dask.config.set({"jobqueue.slurm.scheduler-options": loopback_options}):
        yield ExampleRunner(run_cli, capsys, stack)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if find_code_blocks(page)], ids=lambda page: page.name
)
def test_examples(page, runner):
    output = ""
    for language, attribute, text in find_code_blocks(page):
        if attribute == "output":
            assert text in output
        elif attribute:
            file = Path(attribute.split('"')[1])
            file.parent.mkdir(exist_ok=True)
            file.write_text(text, encoding="utf-8")
        elif language in ("python", "sh"):
            output = runner.run(language, text)
        else:
            assert not re.search(r"^(polyad|import|from|pip) ", text, re.MULTILINE), "Mark it sh or python."


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "demo"])  # demo has its own test
def test_help_example(command, runner, run_cli):
    runner.run("sh", run_cli(command, "--help").stdout.partition("Example:\n")[2].strip() or "missing")


def test_help_is_complete(run_cli):
    assert set(DEFAULT_BENCHMARKS) <= set(re.findall(r"[\w-]+", run_cli("evaluate", "--help").stdout))
    assert "..." not in run_cli("--help").stdout.partition("Commands:")[2]


def test_readme_values_match_model():
    model, readme = polyad.load(), PAGES[0].read_text(encoding="utf-8")
    quoted = re.findall(r"^(model\.similarity\(.*\))  # (-?\d\.\d\d)", readme, re.MULTILINE)
    assert len(quoted) == 5
    assert [f"{eval(call, {'model': model}):.2f}" for call, _ in quoted] == [value for _, value in quoted]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", name.lower()).replace(" ", "-") for name in headings]
