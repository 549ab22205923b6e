"""The files here are model-written, in the layouts of the published ones."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest

import polyad
from polyad import Phrase
from polyad.errors import InputError, SettingsError
from polyad.evaluation import files
from polyad.evaluation.benchmarks import BENCHMARKS
from polyad.models.batches import Scores

GS11 = """participant verb subject object landmark input hilo
p1 run user command execute 7 HIGH
p2 run user command execute 6 HIGH
p1 run user command win 1 LOW
p1 run athlete race win 6 HIGH
p1 run athlete race execute 0 LOW
p1 run athlete race yodel 3 LOW
"""
RATINGS = """phrase1,phrase2,rating
dog bites man,hound attacks person,6.5
dog bites man,chef cooks pasta,1
user runs command,user executes script,7
chef cooks pasta,author writes book,2
"""


@pytest.mark.parametrize(
    ("name", "file", "content", "expected"),
    [
        ("gs11", "GS2011data.txt", GS11, Phrase(subject="user", verb="run", object="command")),
        (
            "gs12",
            "GS2012data.txt",
            "header\n1 1 tired athlete run win long race 6",
            Phrase(
                subject=Phrase(adjective="tired", noun="athlete"),
                verb="run",
                object=Phrase(adjective="long", noun="race"),
            ),
        ),
        (
            "ml08",
            "ML2008data.txt",
            "header\np1 run athlete win 5 high",
            Phrase(subject="athlete", verb="run"),
        ),
        ("ks14", "emnlp2013_turk.txt", "header\n01 a b c d e f 1", Phrase(subject="a", verb="b", object="c")),
        (
            "ml10-vo",
            "mitchell_data.txt",
            "header\np verbobjects 2 soup cook stew serve 5",
            Phrase(verb="cook", object="soup"),
        ),
        (
            "ml10-nn",
            "mitchell_data.txt",
            "header\np compoundnouns 2 barn dog a b 5",
            Phrase(modifier="barn", noun="dog"),
        ),
        ("simlex999", "SimLex-999.txt", "header\r\nhot\tred\tA\t1.5\t2\r\n", Phrase(adjective="hot")),
        ("simverb3500", "SimVerb-3000-test.txt", "cook\trun\tV\t1.5\tNONE\n", Phrase(verb="cook")),
        ("men", "MEN_dataset_lemma_form.test", "red-j car-n 20.0\n", Phrase(adjective="red")),
        ("sp10k-amod", "amod_annotation.txt", "car\tred\t7.5\n", Phrase(adjective="red", noun="car")),
    ],
)
def test_loaders_parse_published_layouts(name, file, content, expected, write_file, tmp_path):
    write_file(content, f"{name.partition('-')[0]}/{file}")
    assert BENCHMARKS[name](files.BenchmarkFiles(tmp_path)).phrases[0] == expected


def test_landmark_with_and_without_arguments(latent_model, write_file, tmp_path):
    write_file(GS11, "gs11/GS2011data.txt")
    rows = polyad.evaluate(latent_model, ["gs11", "gs11-bare"], tmp_path)
    assert [(row["benchmark"], row["items"], row["coverage"]) for row in rows] == [
        ("gs11", 5, 0.8),
        ("gs11-bare", 5, 0.8),
    ]
    assert rows[1]["score"] > 0.7
    assert BENCHMARKS["gs11-bare"](files.BenchmarkFiles(tmp_path)).phrases[1] == Phrase(verb="execute")


def test_invalid_names_and_files_raise(latent_model, write_file, tmp_path):
    with pytest.raises(SettingsError, match="gs11"):
        polyad.evaluate(latent_model, "gs2011")
    with pytest.raises(InputError, match="is missing"):
        polyad.evaluate(latent_model, "gs11", tmp_path)
    write_file("header\ntoo short\n", "gs11/GS2011data.txt")
    with pytest.raises(InputError, match="lack the published format"):
        polyad.evaluate(latent_model, "gs11", tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        RATINGS.replace(",", "\t"),
        "\ufeff" + RATINGS.replace(",", ";").replace("6.5", "6,5").replace("\n", "\r\n"),
        "My study, 2nd run\n\n"
        + RATINGS.replace("phrase1,phrase2,rating", " Sentence 1,Sentence_2 ,SCORE")
        + ",,\n",
        RATINGS.partition("\n")[2],
        "".join(
            f"{'rater' if 'rating' in line else 'NA'},{line}\n"
            for line in RATINGS.upper().replace("RATING", "rating").splitlines()
        ),
    ],
    ids=["tabs", "excel", "title", "no header", "other column"],
)
def test_ratings_file_format_variants(content, latent_model, write_file):
    expected = polyad.evaluate(latent_model, write_file(RATINGS, "mine.csv"))
    assert expected[0]["score"] > 0.5
    assert polyad.evaluate(latent_model, write_file(content, "other/mine.csv")) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("6.5", "high", "line 2: the rating 'high'"),
        ("6.5", "6,5", "line 2 has more cells"),
        ("rating", "score,rating", "could be the same"),
    ],
)
def test_invalid_ratings_file_reports_cause(old, new, message, latent_model, write_file):
    with pytest.raises(InputError, match=message):
        polyad.evaluate(latent_model, write_file(RATINGS.replace(old, new), "mine.csv"))


def test_compare_returns_paired_difference(latent_model, trained_model, write_file):
    path = write_file(RATINGS, "mine.csv")
    (self_comparison,) = polyad.compare(latent_model, latent_model, path)
    assert (
        self_comparison["difference"],
        self_comparison["difference_interval"],
        self_comparison["p_value"],
    ) == (0, [0, 0], 1)
    (row,), (other,) = (
        polyad.compare(latent_model, trained_model("verb-only"), path),
        polyad.evaluate(trained_model("verb-only"), path),
    )
    assert row["difference"] == pytest.approx(row["score"] - other["score"])


def test_download_is_cached_and_verified(latent_model, write_file, tmp_path, monkeypatch):
    hosted_file, requests = write_file(GS11, "site/owner/data/abc/gs.txt"), []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    digest = hashlib.sha256(GS11.encode()).hexdigest()
    file_entry = f'files."gs11/GS2011data.txt" = {{path = "gs.txt", sha256 = "{digest}"}}'
    monkeypatch.setattr(
        files,
        "SOURCES_PATH",
        write_file(f'[[source]]\nrepository = "owner/data"\ncommit = "abc"\n{file_entry}', "s.toml"),
    )
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("POLYAD_BENCHMARK_HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("POLYAD_CACHE", str(tmp_path / "first"))
        assert polyad.evaluate(latent_model, "gs11") == polyad.evaluate(latent_model, "gs11")
        assert requests == ["/owner/data/abc/gs.txt"]

        monkeypatch.setenv("POLYAD_CACHE", str(tmp_path / "second"))
        hosted_file.write_text(GS11 + "tampered")
        with pytest.raises(InputError, match="hash"):
            polyad.evaluate(latent_model, "gs11")
        hosted_file.unlink()
        with pytest.raises(InputError, match=r"Cannot download.*--data"):
            polyad.evaluate(latent_model, "gs11")
        server.shutdown()
    assert not list((tmp_path / "second").rglob("*.txt"))


def test_instrument_targets_and_dative_pairs(write_file, tmp_path):
    write_file(
        "header\ncook\tstir\tsoup\tspoon\tT\t6\t1\tThe cook stirred the soup with the spoon .",
        "dtfit/TypicalityRatings_Instr.sentences",
    )
    task, model = BENCHMARKS["instruments"](files.BenchmarkFiles(tmp_path)), polyad.load()
    assert task.phrases == ["The cook stirred the soup with the *spoon*."]
    assert task.predict(model)[0] == pytest.approx(model.plausibility(task.phrases[0]))
    rows = ["1,T,DO,implausible,a", "1,T,PO,plausible,bbb", "1,T,DO,plausible,cc", "1,T,PO,implausible,ddddd"]
    write_file("\n".join(["header", *rows]), "gibson13/dopo_to.csv")
    length_model = SimpleNamespace(
        plausibilities=lambda texts: Scores(np.array([len(text) for text in texts]))
    )
    assert BENCHMARKS["gibson13"](files.BenchmarkFiles(tmp_path)).predict(length_model).tolist() == [1, -2]
