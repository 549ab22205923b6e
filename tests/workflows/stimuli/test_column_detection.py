"""All column layouts of the same stimuli give the same scores. The stimuli are model-written."""

import json

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import polyad
from polyad import Phrase, PolyadError
from polyad.workflows.stimuli.scoring import score_file

PLAUSIBLE = ["The chef cooked the pasta.", "The dog bites the man."]
IMPLAUSIBLE = ["The chef cooked the man.", "The dog bites the pasta."]


@pytest.fixture(scope="module")
def model(trained_model):
    return trained_model("default")


@pytest.fixture
def score_text(model, write_file, tmp_path):
    return lambda text, name="in.csv", **options: score_file(
        write_file(text, name), tmp_path / "out.csv", model, **options
    )


def approximate_plausibilities(model, phrases):
    return pytest.approx([model.plausibility(phrase) for phrase in phrases], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "item,Word1,Word2,Word3,Word4,Word5,Word6\n1,The,chef,cooked,the,pasta,.\n2,The,dog,bites,the,man.,"),
        ("a.csv", "R2,R1\ncooked the pasta.,The chef\nbites the man.,The dog"),
        ("a.csv", "s1,s2,s3\nThe chef,cooked,the pasta.\nThe dog,bites,the man."),
        ("a.csv", "precritical,critical,spillover\nThe chef,cooked,the pasta.\nThe dog,bites,the man."),
        ("a.csv", "context,target\nThe chef cooked the,pasta\nThe dog bites the...,man"),
        ("a.csv", "sentence,target\nThe chef cooked the,pasta\nThe dog bites the,man"),
        ("a.csv", "sentence,Critical word\nThe ___ cooked the pasta.,chef\nThe dog XXX the man.,bites"),
        ("a.csv", "sentence,Target\nThe chef cooked the pasta.,yes\nThe dog bites the man.,no"),
        ("a.csv", "sentence\nThe_chef/cooked/the_pasta.\n2. The dog | bites | the man."),
        ("a.csv", "sentence_id,full sentence,question\n1,{},Who cooked the pasta?\n2,{},Who bites the man?".format(*PLAUSIBLE)),
        ("a.csv", "1,{}\n2,{}".format(*PLAUSIBLE)),
        ("a.csv", "Items\n{}\n{}".format(*PLAUSIBLE)),
        ("a.txt", "\ufeff{}\r\n\r\n{}\r\n".format(*PLAUSIBLE)),
        ("a.jsonl", "\n".join(json.dumps({"id": 1, "sentence": sentence}) for sentence in PLAUSIBLE)),
        ("a.txt", '"n" "sentence"\n"1" 5 "{}"\n"2" 6 "{}"'.format(*PLAUSIBLE)),
        ("a.txt", "subject verb object\nchef cook pasta\ndog bite man\n"),
        ("a.json", json.dumps(PLAUSIBLE, indent=1)),
    ],
)  # fmt: skip
def test_single_version_layouts(name, text, score_text, model):
    assert score_text(text, name).columns["plausibility"].to_list() == approximate_plausibilities(
        model, PLAUSIBLE
    )


@pytest.mark.parametrize(
    "header",
    ["sentence_good,sentence_bad", "Plausible,Implausible", "List A,List B", "Sentence A,Sentence B", ""],
)
def test_two_version_layouts(header, score_text, model):
    columns = score_text(
        "\n".join([header, *map(",".join, zip(PLAUSIBLE, IMPLAUSIBLE, strict=True))])
    ).columns
    assert [*columns["plausibility_1"], *columns["plausibility_2"]] == approximate_plausibilities(
        model, PLAUSIBLE + IMPLAUSIBLE
    )


@pytest.mark.parametrize(
    "text",
    [
        "frame,expected,unexpected\nThe chef cooked the,pasta,man\nThe dog bites the,man,pasta",
        "sentence,target1,target2\nThe chef cooked the ___.,pasta,man\nThe dog bites the ___.,man,pasta",
        "agent,verb,typical patient,atypical patient\nchef,cook,pasta,man\ndog,bite,man,pasta",
    ],
)
def test_versions_differing_in_one_word(text, score_text, model):
    columns = score_text(text).columns
    assert [*columns["plausibility_1"], *columns["plausibility_2"]] == approximate_plausibilities(
        model, PLAUSIBLE + IMPLAUSIBLE
    )


def test_plain_list_keeps_commas(score_text, model):
    sentences = [
        "The chef, who cooks pasta, serves soup.",
        "The dog, which bites the man, chases the farmer.",
    ]
    assert score_text("\n".join(sentences), "a.txt").columns[
        "plausibility"
    ].to_list() == approximate_plausibilities(model, sentences)


def test_ambiguous_layout_suggests_working_options(score_text, model):
    text = "left,right\nThe old chef,cooked the pasta\nThe wild dog,bites the man"
    with pytest.raises(PolyadError, match=r'"sentence=left".*"sentence2=right".*"sentence=left\+right"'):
        score_text(text)
    for column_spec in ("left+right", "left..right", ["left", "right"]):
        expected = approximate_plausibilities(
            model, ["The old chef cooked the pasta", "The wild dog bites the man"]
        )
        assert (
            score_text(text, columns={"sentence": column_spec}).columns["plausibility"].to_list() == expected
        )


def test_instrument_and_location_columns():
    model, roles = polyad.load(), {"subject": "chef", "verb": "cut", "object": "the fresh bread"}
    frame = pl.DataFrame(
        {"instrument": ["knife", "with a knife", "", ""], "Location": ["", "", "kitchen", ""]}
    )
    result = polyad.score(frame.with_columns(**{name: pl.lit(word) for name, word in roles.items()}), model)
    phrases = [
        Phrase(**roles, prepositions=adjunct) for adjunct in [{"with": "knife"}] * 2 + [{"in": "kitchen"}, {}]
    ]
    assert result["plausibility"].to_list() == approximate_plausibilities(model, phrases)
    assert result["status"].to_list() == ["ok"] * 4


@pytest.mark.parametrize("header", ["Predicate,Argument,Role,subject", "verb,noun,thematic role,rating"])
def test_role_norms(header, score_text, model):
    columns = score_text(f"{header}\ncook,chef,Agent,1\ncook-v,pasta-n,ARG1,2\ncook,chef,ARG2,3\n").columns
    phrases = [Phrase(subject="chef", verb="cook"), Phrase(verb="cook", object="pasta")]
    assert columns["plausibility"][:2].to_list() == approximate_plausibilities(model, phrases)
    assert columns["target_lemma"].to_list() == ["chef", "pasta", None]
    assert "got 'ARG2'" in columns["status"][2]


def test_r_missing_values_round_trip(score_text, tmp_path):
    result = score_text('"subject","verb","object"\n"chef","cook",NA\n')
    assert result.columns.select("lemmas", "status").row(0) == ("subject=chef verb=cook", "ok")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("chef,cook,NA,")


def test_plain_tsv_keeps_quotation_marks(model, write_file, tmp_path):
    lines = ["note\tsentence", '"one\tdog bites man', 'two"\tchef cooks pasta']
    score_file(write_file("\n".join(lines), "in.tsv"), tmp_path / "out.tsv", model)
    assert all(map(str.startswith, (tmp_path / "out.tsv").read_text().splitlines(), lines))


def test_json_keeps_types_and_literal_text(model, write_file, tmp_path):
    records = [{"id": 7, "tags": ["a"], "sentence": PLAUSIBLE[0]}, {"sentence": PLAUSIBLE[1], "note": "=1+1"}]
    source = write_file("\n".join(map(json.dumps, records)), "in.jsonl")
    for name in ("out.jsonl", "out.xlsx"):
        score_file(source, tmp_path / name, model)
    actual = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [
        dict(list(row.items())[: len(record)]) for row, record in zip(actual, records, strict=True)
    ] == records
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (sheet["A2"].value, sheet["D3"].data_type) == (7, "s")
    with pytest.raises(PolyadError, match="formula"):
        score_file(source, tmp_path / "out.csv", model)


@pytest.mark.parametrize(
    "data",
    [PLAUSIBLE, pd.Series(PLAUSIBLE), pl.Series("mine", PLAUSIBLE), np.array(PLAUSIBLE), {"text": PLAUSIBLE}],
    ids=type,
)
def test_score_accepts_sequences_and_model_directory(data, model, tmp_path):
    model.save(tmp_path / "model")
    assert list(polyad.score(data, str(tmp_path / "model"))["plausibility"]) == approximate_plausibilities(
        model, PLAUSIBLE
    )
