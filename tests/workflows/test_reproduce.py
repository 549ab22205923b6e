"""The benchmark files are model-written, in the layouts of the published ones."""

import json
from pathlib import Path

import pytest

import polyad
from polyad.training.lexical import count_vectors
from polyad.workflows.reproduction import experiments as reproduce

DATA_DIRECTORY = Path(__file__).parents[1] / "examples/judgements"


@pytest.fixture
def run_reproduce(run_cli, sample_corpus, small_settings, tmp_path):
    def run_reproduce(table, *arguments):
        recipes = {row["recipe"] for row in reproduce.PAPER_TABLES[table]["rows"]}
        overrides = [
            f"--set={name}.{key}={value}"
            for name in recipes
            for key, value in small_settings(name).items()
            if key not in ("fit.rank", "nmf.updates")
        ]
        return run_cli(
            "reproduce",
            sample_corpus,
            "--data",
            DATA_DIRECTORY,
            "-o",
            tmp_path / "out",
            "--only",
            table,
            *overrides,
            *arguments,
        )

    return run_reproduce


@pytest.fixture
def reduced_tables(monkeypatch):
    for name in "fried-count", "fried-predict":
        rows = [
            row for row in reproduce.PAPER_TABLES[name]["rows"] if row["name"] in ("Add", "Rank 5", "Full")
        ]
        monkeypatch.setitem(reproduce.PAPER_TABLES[name], "rows", rows)


def test_every_table_row_has_valid_recipe():
    experiments = reproduce.plan_experiments([], {}, DATA_DIRECTORY)
    assert len(experiments) == 28
    assert all(len(experiment.published) == len(experiment.tasks) for experiment in experiments)
    assert all("execute/verb" in experiment.recipe.settings.vocabulary.include for experiment in experiments)


def test_report_has_measured_and_published_scores(
    run_reproduce, reduced_tables, sample_corpus, small_settings, tmp_path
):
    rows = run_reproduce("fried-predict", "--json").rows
    assert rows == [json.loads(line) for line in (tmp_path / "out/scores.jsonl").read_text().splitlines()]
    (row,) = (row for row in rows if (row["model"], row["benchmark"]) == ("Rank 5", "gs11"))
    model = polyad.train(
        sample_corpus, "fried-predict", settings=small_settings("fried-predict") | {"fit.rank": 5}
    )
    assert polyad.evaluate(model, "gs11", DATA_DIRECTORY)[0].items() <= row.items()
    assert (row["published"], row["coverage"], row["parameters"]) == (0.30, 0.8, 5 * 3 * 24)
    (line,) = (line for line in (tmp_path / "out/tables.md").read_text().splitlines() if "Rank 5" in line)
    assert "**.30**" in line
    assert "| 100% / 80% / 100% |" in line
    assert f"{row['score']:z.2f}".replace("0.", ".") + " (" in line
    assert line.endswith(" / 360 |")
    assert "**.62**" in next(
        line for line in (tmp_path / "out/tables.md").read_text().splitlines() if "| Raters" in line
    )
    assert (tmp_path / "out/ranks.png").read_bytes().startswith(b"\x89PNG")


def test_vocabulary_includes_benchmark_words(run_reproduce, reduced_tables):
    rows = run_reproduce("fried-count", "--set=fried-count.vocabulary.verbs=1", "--json").rows
    assert {row["coverage"] for row in rows if row["benchmark"] == "ks14"} == {1}


def test_text_output_shows_measured_scores(run_reproduce, tmp_path):
    result = run_reproduce("van-de-cruys")
    assert result.exit_code == 0
    rows = [json.loads(line) for line in (tmp_path / "out/scores.jsonl").read_text().splitlines()]
    (row,) = (row for row in rows if (row["model"], row["benchmark"]) == ("Latent", "gs11-bare"))
    assert row["score"] > 0.7  # on the sample corpus; the published score is 0.37
    lines = [line.split() for line in result.stdout.splitlines()]
    (cells,) = (cells for cells in lines if cells[:2] == ["Latent", "gs11-bare"])
    assert cells[2:4] == ["0.370", f"{row['score']:.3f}"]
    assert not (tmp_path / "out/ranks.png").exists()


def test_interrupted_run_resumes_from_cache(run_reproduce, reduced_tables, tmp_path, monkeypatch):
    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path / "cache"))
    train_on = reproduce.train_on

    def interrupt_at_full_rank(corpus, recipe, *arguments):
        if recipe.settings.fit.rank == "full":
            raise KeyboardInterrupt
        return train_on(corpus, recipe, *arguments)

    monkeypatch.setattr(reproduce, "train_on", interrupt_at_full_rank)
    interrupted = run_reproduce("fried-count", "--json")
    assert interrupted.exit_code != 0
    assert "Rank 5" in (tmp_path / "out/tables.md").read_text()
    monkeypatch.setattr(reproduce, "train_on", train_on)
    monkeypatch.delattr(count_vectors, "reduce_rows")  # so the vectors can only come from the cache
    resumed = run_reproduce("fried-count", "--json").rows
    assert (resumed[:6], len(resumed)) == (interrupted.rows, 9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "fried"], "There is no table fried."),
        (["--set", "skipgram.passes=1"], "must start with a recipe name"),
        (["--set", "fried-count.fit.rank=3"], "the table fixes its value"),
        (["--set", "fried-count.keep=3"], "Did you mean count.keep?"),
    ],
)
def test_invalid_options_fail_before_training(run_reproduce, arguments, message):
    result = run_reproduce("fried-count", *arguments)
    assert (result.exit_code, "Model 1" in result.stderr) == (2, False)
    assert message in result.stderr


def test_unrelated_output_directory_is_preserved(run_reproduce, write_file):
    unrelated_file = write_file("mine", "out/notes.txt")
    assert run_reproduce("fried-count").exit_code == 2
    assert unrelated_file.read_text() == "mine"
