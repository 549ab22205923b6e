"""Preprocessing of raw text, which needs no spaCy. The texts are model-written."""

import csv
import gzip
import io
import json
import textwrap

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from polyad.corpus.formats.sources import PARSED_FORMATS, RAW_FORMATS, find_sources
from polyad.corpus.preprocessing import documents
from polyad.corpus.preprocessing.language_detection import require_english
from polyad.corpus.preprocessing.paragraphs import MAX_PARAGRAPH_LENGTH, Document, split_paragraphs
from polyad.corpus.store import ReadOptions
from polyad.errors import InputError

RECORDS = [
    {"id": "007", "title": 'Tom & "Jo"', "text": 'Dogs bite, say "men".\nCats eat café fish.'},
    {"id": "null", "title": "NA", "text": "Foxes raid farms."},
]
EXPECTED = [
    ("007", {"title": 'Tom & "Jo"'}, ['Dogs bite, say "men".', "Cats eat café fish."]),
    ("null", {"title": "NA"}, ["Foxes raid farms."]),
]


def serialize_table(separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([RECORDS[0], *(record.values() for record in RECORDS)])
    return file.getvalue().encode()


def serialize_parquet():
    file = io.BytesIO()
    pl.DataFrame(RECORDS).write_parquet(file)
    return file.getvalue()


JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS).encode()
FILES = {
    "a.jsonl": JSON_LINES,
    "a.jsonl.gz": gzip.compress(b"\xef\xbb\xbf" + JSON_LINES.replace(b"\n", b"\r\n\r\n")),
    "wiki_00": JSON_LINES,
    "wiki_01": "".join(
        '<doc id="{id}" title="{title}">\n{text}\n\n</doc>\n'.format(**record).replace("&", "&amp;")
        for record in RECORDS
    ).encode(),
    "a.csv": serialize_table(","),
    "b.csv": b"\xef\xbb\xbfMy corpus;;\r\n" + serialize_table(";").replace(b"text", b"Text") + b";;\r\n",
    "a.tsv": serialize_table("\t"),
    "a.parquet": serialize_parquet(),
}


def load_documents(path, **options):
    return [
        (document.id, document.fields, [paragraph.text for paragraph in split_paragraphs(document, 1)])
        for source in find_sources(path, RAW_FORMATS)
        for document in documents.read_documents(source, ReadOptions(**options), lambda _: None)
    ]


def split_text(text):
    return [paragraph.text for paragraph in split_paragraphs(Document("a", {}, text.split("\n")), 1)]


@pytest.mark.parametrize("name", FILES)
def test_formats_give_same_documents(name, write_file):
    assert load_documents(write_file(FILES[name], name)) == EXPECTED


def test_text_and_id_column_options(write_file):
    path = write_file(
        '{"body": "Dogs bite.", "key": 7, "tags": ["a"]}\n{"body": NaN, "key": NaN, "tags": null}\n',
        "a.jsonl",
    )
    assert load_documents(path, text_column="body", id_column="key") == [
        ("7", {"tags": '["a"]'}, ["Dogs bite."]),
        ("a#2", {}, []),
    ]
    with pytest.raises(
        InputError, match=r"line 1 has no column 'text'. Its columns are: body, key, tags.*--text-column"
    ):
        load_documents(path)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Speeches;;\nyear;speech;by\n1901;We, the people, won.;Ann Lund\n", ["speech", "by", "year"]),
        ("speech\nWe won, they say.\n", ["speech"]),
    ],
)
def test_missing_text_column_lists_columns(write_file, content, expected):
    with pytest.raises(documents.MissingColumnError, match=r"Its columns are: .*speech") as error:
        load_documents(write_file(content, "a.csv"))
    assert error.value.columns == expected


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("*** START OF THIS PROJECT GUTENBERG EBOOK FOXES ***", "*** END OF THIS PROJECT GUTENBERG EBOOK FOXES ***"),
        ("***START OF THE PROJECT GUTENBERG EBOOK FOXES AND\nHENS***", "End of Project Gutenberg's Foxes, by Bo"),
        ("*** START OF THE COPYRIGHTED PROJECT GUTENBERG EBOOK FOXES ***", "END OF PROJECT GUTENBERG FOXES"),
        ("*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*", "End of The Project Gutenberg Etext"),
        ("*** START OF THE PROJECT GUTENBERG EBOOK 9 ***\n\nProduced by Bo\nand Ann.\n", "End of the Project Gutenberg EBook"),
    ],
)  # fmt: skip
def test_gutenberg_licence_is_removed(write_file, start, end):
    book = f"You may copy it.\n\n{start}\nFoxes raid farms.\n\n{end}\n\nDonors help.\n"
    assert load_documents(write_file(book, "a.txt")) == [("a", {}, ["Foxes raid farms."])]


def test_concatenated_gutenberg_books(write_file, tmp_path, run_cli, caplog):
    marker = "*** {} OF THE PROJECT GUTENBERG EBOOK A ***\n"
    texts = ["Project Gutenberg began in 1971.", "Foxes raid farms."]
    books = "".join(
        f"Copy it.\n{marker.format('START')}{text}\n{marker.format('END')}Give.\n" for text in texts
    )
    path = write_file(books + "Subscribe to our newsletter to hear about new eBooks.\nDogs bite.\n", "a.txt")
    assert load_documents(path)[0][2] == [*texts, "Dogs bite."]
    run_cli("parse", path, "-o", tmp_path / "out")
    assert caplog.text.count("left out of 1 document.") == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Bo did|not pay.|The|clerk|never|call|ed,|so|Quennell left.", "Bo did not pay. The clerk never called, so Quennell left."),
        ("The gov|ern|ment can|not |re|turn the car|pet to Quen|nell.", "The government cannot return the carpet to Quennell."),
        ("She didn|'t see a.org/|x or 1,|000 well-|known d|o|g|s.", "She didn't see a.org/x or 1,000 well-known dogs."),
        ("Er hat nie|gezahlt, nie hat er ge|zahlt oder gezahlt.", "Er hat nie gezahlt, nie hat er gezahlt oder gezahlt."),
        ("警察|逮捕了|小偷。", "警察逮捕了小偷。"),
    ],
)  # fmt: skip
def test_zero_width_space_separates_only_words(text, expected):
    assert split_text(text.replace("|", "\u200b")) == [expected]


def test_only_wrapped_lines_are_joined():
    paragraph = "The miller sold the grain to a baker from the north of Kent, and " * 9 + "then he slept."
    assert split_text("A Title\n" + "\n\n".join([textwrap.fill(paragraph, 70)] * 2)) == [
        "A Title",
        *[paragraph] * 2,
    ]
    assert split_text("dogs bite men .\ncats eat fish .") == ["dogs bite men .", "cats eat fish ."]


HEADLINES = [
    "Harbour board delays the ferry plan after a week of heavy storms",
    "Farmers block the northern road over the rising price of diesel",
    "Judge frees the U.S. sailor who sank a barge near the old bridge",
    "Museum returns two masks to the island that lost them in the war",
]


@pytest.mark.parametrize("case", [str, str.lower, str.upper, str.title])
@pytest.mark.parametrize(
    "lines", [HEADLINES, HEADLINES[:2], [*HEADLINES, "Who pays?"] * 9, ["Dogs bite", "Cats eat fish"]]
)
def test_headlines_are_not_joined(lines, case):
    assert split_text("\n".join(map(case, lines))) == list(map(case, lines))


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize("width", range(30, 100, 7))
def test_unwrapping_at_any_width(width, case):
    sentence = case("Late that night Mrs. Dale and the well-known Dr. Finch of Leeds took the London coach.")
    paragraphs = split_text(textwrap.fill(" ".join([sentence] * 12), width))
    assert sum(text.count(sentence) for text in paragraphs) == 12
    assert {word for text in paragraphs for word in text.replace(sentence, "").split()} == set()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The miller and his three sons at last de-\nlivered the flour.", "The miller and his three sons at last delivered the flour."),
        ("The miller, whom all the town thought half-\nblind, left.", "The miller, whom all the town thought half-blind, left."),
        ("The miller sold his mill in both the pre-\nand post-war years.", "The miller sold his mill in both the pre- and post-war years."),
        ("He de\xad\nlivered the \ufb02our, and de- livered \ufb01sh.", "He delivered the flour, and delivered fish."),
        ("The miller and his three sons delivered the\n\nflour to the baker of the town.", "The miller and his three sons delivered the flour to the baker of the town."),
        ("Bo did _not_ go, *never* went, and did <i>not</i> **ever** stay.", "Bo did not go, never went, and did not ever stay."),
        ("Bo didn&#39;t, didn&amp;rsquo;t, didn´t, didn\x92t and DIDN'T.", "Bo didn't, didn’t, didn't, didn’t and didn't."),
        ("Bo did \x1b[1;31mnot\x1b[0m go.", "Bo did not go."),
        ("B&amp;Q ne\u200bver[3] paid.", "B&Q never paid."),
        ("See a.org/x_y/?a=1&copy=2&_b ^_^ and 2 * 3 * 4, my_name or and/or f***.",) * 2,
        ("警察在昨天晚上的集市结束之后终于在桥边逮捕了那个\n小偷。", "警察在昨天晚上的集市结束之后终于在桥边逮捕了那个小偷。"),
    ],
)  # fmt: skip
def test_typesetting_and_markup_are_removed(text, expected):
    assert split_text(text) == [expected]


def test_sentence_continues_across_pages():
    halves = [
        ("The miller and his three sons delivered all the", "flour to the baker of the town."),
        ("The baker and his two daughters sold all of the", "bread to the people of the town."),
    ]
    pages = "".join(
        f"{before}\n\n{page}\n\n\fTHE MILL\n\n{after}\n" for page, (before, after) in enumerate(halves, 7)
    )
    assert split_text(pages) == [" ".join(halves[0]), "7", "THE MILL", " ".join(halves[1]), "8", "THE MILL"]


def test_long_line_splits_between_sentences():
    book = " ".join(["The miller met Mr. Bo in the town."] * 2_000)
    paragraphs = split_text(book)
    assert " ".join(paragraphs) == book
    assert all(
        len(paragraph) <= MAX_PARAGRAPH_LENGTH and paragraph.endswith("town.") for paragraph in paragraphs
    )
    assert split_text("x" * (2 * MAX_PARAGRAPH_LENGTH)) == ["x" * MAX_PARAGRAPH_LENGTH] * 2


@given(st.text(st.sampled_from("ab .。\n\t\r\u2028A"), max_size=50), st.integers(1, 400))
def test_splitting_removes_only_whitespace(text, repeat_count):
    paragraphs = split_text(text * repeat_count)
    assert "".join("".join(paragraphs).split()) == "".join(text.split()) * repeat_count
    assert all(
        0 < len(paragraph) <= MAX_PARAGRAPH_LENGTH and paragraph == paragraph.strip()
        for paragraph in paragraphs
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Dogs bite.\nCafé.".encode("latin-1"), "line 2: this is not UTF-8"),
        ("a.txt", "Dogs bite.".encode("utf-16"), "line 1: it holds a zero byte, so this is not UTF-8"),
        ("a.txt", "Dogs bite.\n" + "x" * 2_000, "line 2 has more than 1,000 characters"),
        ("a.txt", "dogs\tNNS\tdog\nbite\tVBP\tbite\n", "has columns"),
        ("a.xml", "<mediawiki>\n", "WikiExtractor"),
        ("a.pdf", "%PDF-1.7\n", "is a PDF file"),
        ("a.jsonl", "%PDF-1.7\n", "is a PDF file"),
        ("a.txt", "{\\rtf1 Dogs bite.}", "is an RTF document"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0", "is a PNG image"),
        ("a.pdf.gz", gzip.compress(b"%PDF-1.7\n"), "is a PDF file"),
        ("a.mp3", bytes(range(256)), "is a binary file"),
        ("a.txt.gz", gzip.compress(b"Dogs bite.\n" * 99)[:-9], "cut short"),
        ("a.jsonl", JSON_LINES[:-9], "line 2 is not a JSON object"),
        ("a.json", json.dumps(RECORDS), "line 1 is not a JSON object"),
        ("wiki_00", FILES["wiki_01"][:-9], "line 6: this <doc> has no </doc>"),
        ("a.csv", "id,text\n1,Dogs bite, men say.\n", "line 2 has more cells than the header"),
        ("a.csv", "id,body\n1,Dogs bite.\n", "--text-column"),
        ("a.parquet", FILES["a.parquet"][:-9], "cut short"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_invalid_file_error_names_cause(name, content, message, write_file, monkeypatch):
    monkeypatch.setattr(documents, "MAX_LINE_LENGTH", 1_000 if name == "a.txt" else 10**6)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_documents(write_file(content, name))


def test_directory_selects_one_format_group(write_file, tmp_path, caplog):
    for name in ("README.md", ".hidden.txt", "b.txt", "AA/wiki_00", "cover.png", "model/model.json"):
        write_file("Dogs bite.", f"in/{name}")
    assert [source.name for source in find_sources(tmp_path / "in", PARSED_FORMATS, RAW_FORMATS)] == [
        "AA/wiki_00",
        "b",
    ]
    assert ": .hidden.txt, README.md, cover.png, model/model.json." in caplog.text
    write_file("", "in/c.conllu")
    assert [source.name for source in find_sources(tmp_path / "in", PARSED_FORMATS, RAW_FORMATS)] == ["c"]


def test_directory_excludes_documentation_and_output(write_file, tmp_path, caplog):
    books = ["Copying Cats", "Licence to Fish", "licence-to-fish", "theirs/a"]
    for name in books:
        write_file("Dogs bite.", f"in/{name}.txt")
    excluded = {
        "LICENSE-MIT": "Permission is granted.",
        "Licence.txt": "Permission is granted.",
        "theirs/corpus.json": '{\n "name": "theirs"\n}',
        "dataset_infos.json": '{"default": {"features": {"text": {"dtype": "string"}}}}',
        "hits.csv": "\ufeffsubject,verb,object,status,text\ndog,bite,,asserted,Dogs bite.\n",
        "counts.csv": "year,asserted\n1900,1\n",
        "events.jsonl": '{"subject": "dog", "verb": "bite", "object": null, "sentence_id": "1", "text": "Dogs bite."}',
        "verbs.txt": "1 3\nbite 0.5 -0.25 1e-3\n",
    }
    for name, content in excluded.items():
        write_file(content, f"in/{name}")
    write_file('{\n "format": "polyad corpus store"}', "in/store/corpus.json")
    assert [source.name for source in find_sources(tmp_path / "in", PARSED_FORMATS, RAW_FORMATS)] == books
    assert all(name in caplog.text for name in [*excluded, "store"])


def test_language_is_checked_per_file(write_file, tmp_path):
    write_file("The miller sold the grain to the baker. " * 300, "in/a.txt")
    write_file("Der Müller hat das Korn nicht verkauft.", "in/b.txt")
    with pytest.raises(InputError, match=r"b\.txt does not read as English"):
        require_english(find_sources(tmp_path / "in", RAW_FORMATS), ReadOptions())


def test_missing_dependency_shows_install_command(write_file, tmp_path, run_cli, monkeypatch):
    command = (
        "parse",
        write_file("Dogs bite.", "a.txt"),
        "-o",
        tmp_path / "out",
        "--spacy-model",
        "xx_absent_sm",
    )
    assert "python -m spacy download xx_absent_sm" in run_cli(*command).stderr
    monkeypatch.setattr("polyad.utils.spacy_pipelines.find_spec", lambda _: None)
    result = run_cli(*command)
    assert result.exit_code == 2
    assert 'pip install ".[text]"' in result.stderr


@pytest.mark.parametrize("name", ["a.jsonl", "wiki_01", "a.csv"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(edits=st.lists(st.tuples(st.integers(0, 170), st.integers(0, 9), st.binary(max_size=3)), max_size=4))
def test_fuzzed_input_errors_name_file(name, write_file, edits):
    data = FILES[name]
    for start, length, insert in edits:
        data = data[:start] + insert + data[start + length :]
    try:
        assert all(
            "\n" not in text
            for _, _, paragraphs in load_documents(write_file(data, name))
            for text in paragraphs
        )
    except InputError as error:
        assert name in str(error)
