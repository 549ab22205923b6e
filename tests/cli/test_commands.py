import os
import subprocess
import sys

import pytest
from parses import clause, conllu

from polyad.cli import COMMANDS


@pytest.fixture(scope="module")
def model(latent_model, tmp_path_factory):
    latent_model.save(directory := tmp_path_factory.mktemp("cli") / "model")
    return directory


def test_index_train_and_query(run_cli, sample_corpus, tmp_path):
    store, model = tmp_path / "store", tmp_path / "model"
    assert run_cli("index", sample_corpus, "-o", store, "--json").rows[0]["events"]["in all"] == 4_000
    result = run_cli(
        "train", store, "-o", model, "--recipe", "van-de-cruys", "--set", "nmf.factors=16", "--seed", 3
    )
    assert (result.exit_code, "distinct triples used" in result.stdout) == (0, True)
    (metadata,) = run_cli("info", "--model", model, "--json").rows
    assert (metadata["seed"], metadata["settings"]["nmf"]["factors"]) == (3, 16)
    assert run_cli("substitutes", "user runs command", "--model", model, "--json").rows[0]["word"] in (
        "execute",
        "invoke",
    )
    assert (
        run_cli("similarity", "dog bites man", "The dog bites a man.", "--model", model).stdout == "1.0000\n"
    )
    assert "Factor pairs" in run_cli("explain", "dog bites man", "--model", model).stdout
    assert len(run_cli("factors", "--model", model, "--json").rows) == 16


def test_events_json_and_text_output(run_cli, write_file):
    path = write_file(conllu(clause("dog", "bit=bite", "m\x1b[2Jan")))
    (row,) = run_cli("events", path, "--json").rows
    assert {
        "subject",
        "verb",
        "object",
        "passive",
        "negated",
        "document",
        "sentence_id",
        "text",
    } <= row.keys()
    output = run_cli("events", path).stdout
    assert output.splitlines()[1].split()[:2] == ["dog", "bite"]
    assert "\x1b" not in output


def test_recipes(run_cli):
    assert "van-de-cruys" in [row["recipe"] for row in run_cli("recipes", "--json").rows]
    assert "factors = 300" in run_cli("recipes", "van-de-cruys").stdout


def test_user_errors_exit_with_one_line(run_cli, model, sample_corpus, tmp_path):
    for arguments in (
        ("similarity", "dog bites mann", "dog bites man", "--model", model),
        ("similarity", "", "dog", "--model", model),
        ("plausibility", "dog bites man", "--model", model),
        ("substitutes", "dog bites", "--role", "object", "--model", model),
        ("explain", "dog", "--model", tmp_path / "nothing"),
        ("index", tmp_path / "nothing", "-o", tmp_path / "store"),
        ("train", sample_corpus, "-o", sample_corpus),
        ("train", sample_corpus, "-o", tmp_path / "model", "--recipe", "nothing"),
        ("evaluate", "nothing", "--model", model),
    ):
        result = run_cli(*arguments)
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1), arguments


@pytest.mark.parametrize("name", COMMANDS)
def test_help(run_cli, name):
    assert run_cli(name, "--help").stdout.startswith(f"Usage: polyad {name}")


def test_demo(run_cli):
    result = run_cli("demo")
    assert result.exit_code == 0
    assert "model-written" in result.stdout
    assert "execute" in result.stdout


def test_query_imports_no_heavy_library(model):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "polyad",
        "similarity",
        "dog",
        "hound",
        "--model",
        model,
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numpy" in imported
    assert not imported & {"scipy", "numba", "polars", "pydantic", "matplotlib", "rich"}


def test_output_is_always_utf8():
    command = [sys.executable, "-m", "polyad", "explain", "émigré"]
    process = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True
    )
    assert "émigré" in process.stdout.decode()
