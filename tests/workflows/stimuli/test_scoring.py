"""Table scores, compared with the model's single-phrase query methods."""

import csv
import datetime
import gzip
import io
import re
import unicodedata
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import polyad
from polyad import Phrase, PolyadError
from polyad.utils import table_reader
from polyad.workflows.stimuli.scoring import score, score_file

ROWS = [
    ["item", "sentence", "rating"],
    ["007", "The dog bites the man.", "4.5"],
    ["NA", "the chef, who cooks pasta, serves soup", "2.25"],
    ["true", "dog bites vooles", "null"],
]


@pytest.fixture(scope="module")
def model(trained_model):
    return trained_model("default")


def format_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return file.getvalue()


def read_csv(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def create_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def test_measures_match_model_queries(model):
    first, second = "The old man was bitten by the wild dog", "hound attacks person"
    row = score(pl.DataFrame({"Sentence 1": [first], "Sentence 2": [second]}), model).row(0, named=True)
    agent, patient = Phrase(subject="dog", verb="bite"), Phrase(verb="bite", object="man")
    event = model.plausibility(Phrase(subject="dog", verb="bite", object="man"))
    expected = {
        "similarity": model.similarity(first, second),
        "plausibility_1": model.plausibility(first),
        "plausibility_percentile_1": model.percentile(first),
        "plausibility_2": model.plausibility(second),
        "agent_fit_1": model.plausibility(agent),
        "agent_fit_percentile_1": model.percentile(agent),
        "patient_fit_1": model.plausibility(patient),
        "patient_fit_percentile_1": model.percentile(patient),
        "patient_fit_given_agent_1": event - model.plausibility(agent),
        "role_reversal_1": event - model.plausibility(Phrase(subject="man", verb="bite", object="dog")),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert row["lemmas_1"] == "adjective=wild subject=dog verb=bite adjective=old object=man"
    assert row["status"] == "ok"


def test_lemmas_match_model_parse(model):
    sentences = [
        "The fresh pasta was cooked by the busy chef, who feeds the hungry dog.",
        "the wild dog and the fox",
        "dog bites man",
    ]
    expected = [" ".join(map("=".join, model.read(sentence))) for sentence in sentences]
    assert score(sentences, model)["lemmas"].to_list() == expected


def test_frequencies_match_corpus_counts(model, sample_corpus):
    lemmas = [line.split("\t")[2] for line in sample_corpus.read_text().splitlines() if "\t" in line]
    row = score(pl.DataFrame({"text": ["chef cooked soup"]}), model).row(0, named=True)
    counts = [lemmas.count(word) for word in ("chef", "cook", "soup")]
    assert [row[f"{role}_frequency"] for role in ("subject", "verb", "object")] == counts
    assert row["frequencies"] == "chef={} cook={} soup={}".format(*counts)


def test_random_phrase_percentiles_are_uniform(model):
    rng, lexicon = np.random.default_rng(7), model.lexicon

    def sample_words(pos):
        return rng.choice(lexicon.words[pos], 2_000, p=lexicon.counts[pos] / lexicon.counts[pos].sum())

    pos_by_role = {"subject": "noun", "verb": "verb", "object": "noun"}
    frame = pl.DataFrame(
        {f"{role}{side}": sample_words(pos) for side in (1, 2) for role, pos in pos_by_role.items()}
    )
    scored = score(frame, model)
    for name in (
        "similarity_percentile",
        "patient_fit_given_agent_percentile_1",
        "role_reversal_percentile_2",
    ):
        assert np.quantile(scored[name], [0.1, 0.5, 0.9]) == pytest.approx([10, 50, 90], abs=4)
    assert score(frame[:3], model)["similarity_percentile"].equals(scored["similarity_percentile"][:3])


def test_role_columns_score_like_phrases(model):
    rows = [
        ("the old man", "feeds", "dog"),
        ("Chef ", "cooked", "fresh pasta"),
        ("dog", "bite", "the old man"),
    ]
    frame = pl.DataFrame(rows, ["Agent", "Verb", "Patient"], orient="row").with_columns(
        landmark=pl.lit("serve")
    )
    scored = score(frame, model)
    for (subject, verb, object_), row in zip(rows, scored.to_dicts(), strict=True):
        first, second = (Phrase(subject=subject, verb=lemma, object=object_) for lemma in (verb, "serve"))
        assert row["plausibility_1"] == pytest.approx(model.plausibility(first), abs=1e-4)
        assert row["similarity"] == pytest.approx(model.similarity(first, second), abs=1e-5)


def test_unscorable_row_reports_reason(model):
    sentences = ["dog bites man", "dog bites vooles", None, "chef cooks", "the dog and the fox chase the man"]
    scored = score(pl.DataFrame({"sentence": sentences}), model)
    assert scored["plausibility"].is_null().to_list() == [False, True, True, False, False]
    assert scored["role_reversal"].is_null().to_list() == [False, True, True, True, False]
    assert (scored["status"] == "ok").to_list() == [True, False, False, True, True]
    assert "vooles" in scored["status"][1]
    assert "empty" in scored["status"][2]
    assert "no object" in score(["chef cooks"], model, measures=["patient-fit"])["status"][0]
    agent_fits = [model.plausibility(Phrase(subject=noun, verb="chase")) for noun in ("dog", "fox")]
    assert scored["agent_fit"][4] == pytest.approx(np.mean(agent_fits), abs=1e-4)


def test_empty_role_is_reported(model):
    frame = pl.DataFrame({"subject": ["", "dog"], "verb": ["bite", " "], "object": ["man", "man"]})
    scored = score(frame, model, measures=["plausibility"])
    assert "subject is empty" in scored["status"][0]
    assert (scored["plausibility"][1], scored["status"][1]) == (None, "The verb is empty.")


def test_inapplicable_measures_are_omitted(model, latent_model):
    nouns = score(pl.DataFrame({"adjective": ["red"], "noun": ["car"]}), model)
    assert nouns["plausibility"][0] == pytest.approx(model.plausibility("red car"), abs=1e-4)
    assert "agent_fit" not in nouns.columns
    pairs = pl.DataFrame({"s1": ["dog bites man"], "s2": ["hound attacks person"]})
    assert score(pairs, latent_model)["status"].to_list() == ["ok"]
    assert "does not score plausibility" in score(pairs, latent_model, measures=["agent-fit"])["status"][0]


def test_pandas_frame_keeps_index_and_columns(model):
    frame = pd.DataFrame({"Item text": ["dog bites man", None], "plausibility": [6, 1]}, index=[9, 4])
    scored = score(frame, model, columns={"sentence": "Item text"})
    pd.testing.assert_frame_equal(scored[frame.columns], frame)
    assert scored.loc[9, "polyad_plausibility"] == pytest.approx(
        model.plausibility("dog bites man"), abs=1e-4
    )
    assert np.isnan(scored.loc[4, "polyad_plausibility"])
    assert frame.shape == (2, 2)


def test_sentence_column_overrides_role_columns(model):
    frame = pl.DataFrame({"subject": ["p1"], "verb": ["bite"], "sentence": ["dog bites man"]})
    assert score(frame, model)["status"].to_list() == ["ok"]
    assert "'p1'" in score(frame, model, columns={"verb": "verb"})["status"][0]


def test_unicode_forms_give_equal_lemmas(sample_corpus, small_settings, write_file):
    corpus = write_file(sample_corpus.read_text().replace("chef", "maître"))
    model = polyad.train(corpus, settings=small_settings("default"))
    frame = pl.DataFrame(
        {
            "sentence": [
                unicodedata.normalize(normal_form, "maître cooks soup") for normal_form in ("NFC", "NFD")
            ]
        }
    )
    assert score(frame, model)["lemmas"].to_list() == ["subject=maître verb=cook object=soup"] * 2


DIALECTS = {
    "plain": (format_csv(ROWS), ","),
    "tabs": (format_csv(ROWS, delimiter="\t"), "\t"),
    "excel": ("\ufeff" + format_csv(ROWS, lineterminator="\r\n"), ","),
    "old mac": (format_csv(ROWS, lineterminator="\r"), ","),
    "decimal commas": (format_csv(ROWS, delimiter=";").replace("4.5", "4,5").replace("2.25", "2,25"), ";"),
    "separator line": ("sep=;\n" + format_csv(ROWS, delimiter=";"), ";"),
    "title": ("Experiment 2, list A\n\n" + format_csv(ROWS), ","),
    "empty rows": (format_csv([ROWS[0], [], ROWS[1], ["", "", ""], *ROWS[2:], []]), ","),
    "stray spaces": (format_csv([[f" {cell}\xa0" for cell in row] for row in ROWS]), ","),
    "repeated header": (format_csv([*ROWS[:2], ROWS[0], *ROWS[2:]]), ","),
    "all quoted": (format_csv(ROWS, quoting=csv.QUOTE_ALL).rstrip(), ","),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_preserve_scores_and_cells(model, write_file, tmp_path, dialect):
    text, separator = DIALECTS[dialect]
    source, output = write_file(text, "in.txt"), tmp_path / "out.txt"
    score_file(source, output, model)
    expected, actual = read_csv(source, separator), read_csv(output, separator)
    assert [row[: len(input_row)] for input_row, row in zip(expected, actual, strict=True)] == expected
    column = next(row for row in actual if "status" in row).index("plausibility")
    cells = [row[column] for row in actual if row and row[0].strip() in ("007", "NA", "true")]
    assert ("," in cells[0]) == (dialect == "decimal commas")
    assert [float(cell.replace(",", ".")) for cell in cells[:2]] == pytest.approx(
        [model.plausibility(row[1]) for row in ROWS[1:3]], abs=1e-3
    )
    assert cells[2] == ""
    assert output.read_bytes().startswith(b"\xef\xbb\xbf") == (dialect == "excel")


def test_unquoted_commas_require_single_column(model, write_file, tmp_path):
    single_column = score_file(write_file(f"sentence\n{ROWS[2][1]}\n", "a.csv"), tmp_path / "out.csv", model)
    assert single_column.statuses.to_list() == ["ok"]
    assert read_csv(tmp_path / "out.csv")[1][0] == ROWS[2][1]
    two_columns = score_file(
        write_file(f"item,sentence\n1,{ROWS[2][1]}\n", "b.csv"), tmp_path / "out.csv", model
    )
    assert "more cells than the header" in two_columns.statuses[0]
    assert read_csv(tmp_path / "out.csv")[1][:5] == ["1", *ROWS[2][1].split(","), ""]


def test_workbook_keeps_values_formulas_and_sheets(model, tmp_path):
    date = datetime.datetime(2024, 3, 15)
    rows = [
        ["Title"],
        [],
        ["item", "sentence", "day"],
        [7, "dog bites man", date, "=A4*2"],
        ["007", "vooles"],
    ]
    source = create_workbook(tmp_path / "in.xlsx", notes=[["read me"]], items=rows)
    score_file(source, tmp_path / "out.xlsx", model)
    workbook = openpyxl.load_workbook(tmp_path / "out.xlsx")
    actual = list(workbook["items"].values)
    assert [list(row[: len(input_row)]) for input_row, row in zip(rows, actual, strict=True)] == rows
    assert workbook["notes"]["A1"].value == "read me"
    column = actual[2].index("plausibility")
    assert actual[3][column] == pytest.approx(model.plausibility("dog bites man"), abs=1e-3)
    assert actual[4][column] is None


def test_formula_keeps_cached_result(model, tmp_path):
    source = create_workbook(
        tmp_path / "formulas.xlsx", items=[["sentence", "twice"], ['="dog "&"bites man"', "=2*2"]]
    )
    # openpyxl saves no results, so insert them as a spreadsheet would.
    with ZipFile(source) as original, ZipFile(tmp_path / "in.xlsx", "w") as patched:
        for name in original.namelist():
            xml = original.read(name).decode().replace('<c r="A2">', '<c r="A2" t="str">')
            for result in ("dog bites man", "4"):
                xml = re.sub(r"<v ?/>|<v></v>", f"<v>{result}</v>", xml, count=1)
            patched.writestr(name, xml)
    score_file(tmp_path / "in.xlsx", tmp_path / "out.xlsx", model)
    assert pd.read_excel(tmp_path / "out.xlsx").loc[0, ["sentence", "twice", "status"]].tolist() == [
        "dog bites man",
        4,
        "ok",
    ]
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"].value == "=2*2"


def test_text_never_becomes_formula(model, write_file, tmp_path):
    notes = ["=1+1", "@SUM(A1)", "#N/A", "007"]
    source = write_file(
        format_csv([["note", "sentence"], *([note, "dog bites man"] for note in notes)]), "in.csv"
    )
    score_file(source, tmp_path / "out.xlsx", model)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(note, "s") for note in notes]
    with pytest.raises(PolyadError, match=r"row 2: the cell '=1\+1' would be run as a formula"):
        score_file(tmp_path / "out.xlsx", tmp_path / "again.csv", model)
    assert not (tmp_path / "again.csv").exists()
    formula_free = create_workbook(
        tmp_path / "in.xlsx", items=[["a", "b", "sentence"], [-1.5e-7, "-", "dog bites man"]]
    )
    score_file(formula_free, tmp_path / "again.csv", model)
    assert read_csv(tmp_path / "again.csv")[1][:2] == ["-1.5e-07", "-"]


def test_multiple_sheets_require_sheet_argument(model, tmp_path):
    source = create_workbook(tmp_path / "in.xlsx", first=ROWS, second=ROWS[:2])
    with pytest.raises(PolyadError, match="several sheets: first, second"):
        score_file(source, tmp_path / "out.csv", model)
    assert len(score_file(source, tmp_path / "out.csv", model, sheet="second").statuses) == 1


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        (format_csv(ROWS).encode("utf-16"), "in.csv", {}, "not UTF-8"),
        (format_csv(ROWS).encode("utf-16-le"), "in.csv", {}, "not UTF-8"),
        ('sentence,n\n"dog bites man,1\n', "in.csv", {}, "line 2.*quotation marks"),
        ("a,b\ndog bites man,1\n", "in.csv", {}, "no header.*--column"),
        ("sentence\n\n", "in.csv", {}, "no rows"),
        ("agent,subject,verb\ndog,1,bite\n", "in.csv", {}, "line 1: 'agent' and 'subject'"),
        (format_csv(ROWS), "in.xlsx", {}, "not a valid .xlsx"),
        (format_csv(ROWS), "in.xls", {}, "save it as .xlsx"),
        (format_csv(ROWS), "in.csv", {"measures": ["similarity"]}, "two stimuli"),
        (format_csv(ROWS), "in.csv", {"measures": ["fit"]}, "one of similarity"),
        (format_csv(ROWS), "in.csv", {"columns": {"sentence": "Probe"}}, "'Probe'"),
        (format_csv(ROWS), "in.csv", {"columns": {"clause": "item"}}, "got 'clause'"),
        (format_csv(ROWS), "out.csv", {}, "is the table to be read"),
        ("sentence,n\n" + "," * 10_000 + "x\n" + "\n" * 10_000, "in.csv", {}, "stray cells"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_invalid_input_preserves_existing_output(model, write_file, content, name, options, message):
    output, source = write_file("previous output", "out.csv"), write_file(content, name)
    expected = output.read_bytes()
    with pytest.raises(PolyadError, match=message):
        score_file(source, output, model, **options)
    assert output.read_bytes() == expected


def test_oversized_file_is_rejected(model, write_file, tmp_path, monkeypatch):
    monkeypatch.setattr(table_reader, "MAX_BYTES", 50)
    for source in (write_file(format_csv(ROWS), "in.csv"), create_workbook(tmp_path / "in.xlsx", items=ROWS)):
        with pytest.raises(PolyadError, match="Split it"):
            score_file(source, tmp_path / "out.csv", model)


def test_score_command_reports_statuses_and_methods(model, run_cli, write_file, tmp_path):
    model.save(tmp_path / "model")
    arguments = (
        "score",
        write_file(format_csv(ROWS), "in.csv"),
        "-o",
        tmp_path / "out.tsv",
        "-m",
        tmp_path / "model",
    )
    result = run_cli(*arguments, "--measure", "agent-fit", "--methods")
    assert result.exit_code == 0
    assert "2 of 3 rows" in result.stderr
    assert "vooles" in result.stderr
    assert model.about["fingerprint"] in result.stdout
    assert "Agent fit is" in result.stdout
    assert "Similarity is" not in result.stdout
    assert read_csv(tmp_path / "out.tsv", "\t")[0][3:5] == ["agent_fit", "agent_fit_percentile"]
    assert run_cli(*arguments, "--column", "sentence").exit_code == 2


def test_compressed_table_keeps_bom_and_newlines(model, write_file, tmp_path):
    text = "\ufeffsentence\r\nThe dog bites the man.\r\n".encode()
    score_file(write_file(text, "plain.csv"), tmp_path / "a.csv", model)
    score_file(write_file(gzip.compress(text), "compressed.csv.gz"), tmp_path / "b.csv", model)
    actual = (tmp_path / "b.csv").read_bytes()
    assert actual == (tmp_path / "a.csv").read_bytes()
    assert actual.startswith(b"\xef\xbb\xbfsentence,")
    assert actual.count(b"\r\n") == 2
