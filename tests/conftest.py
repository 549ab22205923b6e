import json
import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

import polyad
from polyad.cli import main
from polyad.workflows.sample import write_sample

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def cache_directory(tmp_path_factory):
    os.environ["POLYAD_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["POLYAD_DATA"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def sample_corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "sample.conllu"
    write_sample(path)
    return path


@pytest.fixture(scope="session")
def small_settings():
    """Map a recipe name to overrides for the sample corpus, on which the defaults would be slow or overfit."""
    paths = Path(__file__).with_name("settings").glob("*.json")
    overrides = {path.stem: json.loads(path.read_text()) for path in paths}
    return lambda recipe: overrides.get(recipe, {})


@pytest.fixture(scope="session")
def trained_model(sample_corpus, small_settings):
    """Map a recipe name to its model of the sample corpus, trained once per session."""
    return cache(lambda recipe: polyad.train(sample_corpus, recipe, settings=small_settings(recipe)))


@pytest.fixture(scope="session")
def latent_model(trained_model):
    return trained_model("van-de-cruys")


@pytest.fixture
def write_file(tmp_path):
    def write_file(content, name="corpus.conllu"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def run_cli(capsys):
    """Run a command in this process. The result has `exit_code`, `stdout`, `stderr`, and `rows` for --json."""

    class Result:
        def __init__(self, *arguments):
            with pytest.raises(SystemExit) as exit_info:
                main([str(argument) for argument in arguments])
            self.exit_code = exit_info.value.code
            self.stdout, self.stderr = capsys.readouterr()

        @property
        def rows(self):
            return [json.loads(line) for line in self.stdout.splitlines()]

    return Result
