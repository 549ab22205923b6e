"""Parsing with the bundled parser, and with spaCy pipelines against `nlp.pipe`. The texts are model-written."""

import gzip
import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from random import Random

import conllu as conllu_package
import numpy as np
import polars as pl
import pytest

import polyad
from polyad.corpus.api import parse
from polyad.corpus.preprocessing import parsing
from polyad.errors import InputError, OutputError

TEXTS = {
    "en_core_web_sm": [
        "The dog bit the man. There were mice in the barns, but I didn't see them!",
        "Let's go: it ain't far, and we're gonna be late. The data were collected by Dr. Bo in 1999.",
        "Rain",
        'She said that "the geese have eaten better bread" (which is untrue) and then let',
        "'s is where this paragraph begins.",
    ],
    "de_core_news_sm": ["Den Mann beißt der Hund. Die Bäuerin hat den alten Wagen nicht verkauft.", "Regen"],
}
ENGLISH = "\n".join(TEXTS["en_core_web_sm"][:2]) + "\n"
STIMULI = Path(__file__).parents[2] / "benchmarks/data/stimuli.tsv"


def require_pipeline(pipeline):
    reason = f"the spaCy pipeline {pipeline} is not installed; `make optional` gets it"
    return pytest.mark.skipif(find_spec(pipeline) is None, reason=reason)


def read_conllu_text(directory):
    return "".join(gzip.decompress(path.read_bytes()).decode() for path in sorted(directory.glob("*.gz")))


def generate_texts(sentence_count):
    """Generate `sentence_count` seeded sentences in paragraphs, with varied syntax, numbers, symbols and typos."""
    random, words = Random(0), polyad.load().lexicon.words
    fillers = {pos: words[pos][:1_500] for pos in ("noun", "verb", "adjective")}
    fillers["name"] = "Ada|Dr. Bo|NASA|O'Neill|Zoë|he|They|I|3.5%|$40|1999|e-mail|a@b.org|:-)|U.S.".split("|")
    frames = [
        "The {adjective} {noun} will {verb} a {noun}.",
        "{name} didn't {verb} {name}'s {noun}s, but {name} can't {verb}!",
        "Who'd {verb} the {noun} that {name} has {verb}ed?",
        '"{verb} it," said {name} (a {adjective}-{adjective} {noun}).',
        "{noun}s and {noun}s were {verb}ed by {name}; let's {verb}...",
        "If {name} {verb}s, there's no {noun} {noun} to {verb} -- is there?",
        "{adjective} {noun}: {name}, {name} or {noun}",
    ]

    def generate_sentence():
        text = re.sub(r"{(\w+)}", lambda slot: random.choice(fillers[slot[1]]), random.choice(frames))
        return random.choices([text[0].upper() + text[1:], text.lower(), text.upper()], [8, 1, 1])[0]

    return [" ".join(generate_sentence() for _ in range(4)) for _ in range(sentence_count // 4)]


@require_pipeline("en_core_web_sm")
def test_fast_path_matches_spacy(monkeypatch):
    import spacy

    from polyad.corpus.fast_spacy import parser

    fallback_names, run_in_spacy = [], parser._run_in_spacy
    monkeypatch.setattr(
        parser,
        "_run_in_spacy",
        lambda component, docs: (fallback_names.append(component.name), run_in_spacy(component, docs)),
    )
    stimuli = pl.read_csv(STIMULI, separator="\t", comment_prefix="#", quote_char=None)["sentence"]
    texts, names = [*generate_texts(2_000), *stimuli], ["ORTH", "LEMMA", "POS", "TAG", "MORPH", "DEP", "HEAD"]
    columns = parser.annotate(parser.get_thread_pipeline("en_core_web_sm"), texts)
    assert fallback_names == ["tagger"]
    docs = spacy.load("en_core_web_sm", exclude=["ner"]).pipe(texts)
    expected = np.concatenate([doc.to_array(names) for doc in docs])
    is_different = (np.column_stack([columns[name] for name in names]) != expected).any(axis=1)
    assert is_different.mean() < 0.0005  # a different summation order can flip a near tie


@require_pipeline("en_core_web_sm")
def test_lemmatizer_receives_sentence_starts():
    import spacy
    from spacy.lang.es.lemmatizer import SpanishLemmatizer

    from polyad.corpus.fast_spacy import parser

    nlp = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"])
    # For conjunctions and punctuation, the Spanish lemmatizer reads `is_sent_start` and no lookup table.
    nlp.get_pipe("attribute_ruler").add([[{"IS_SPACE": False}]], {"POS": "CCONJ"})
    lemmatizer = SpanishLemmatizer(nlp.vocab, None, mode="rule")
    for table in lemmatizer.get_lookups_config("rule")[0]:
        lemmatizer.lookups.add_table(table)
    nlp._components.append(("lemmatizer", lemmatizer))
    texts = ["We read Tom And Bo. And we left. But Bo stayed.", "But we hid."]
    actual = [nlp.vocab.strings[key] for key in parser.annotate(nlp, texts)["LEMMA"].tolist()]
    assert actual == [token.lemma_ for doc in nlp.pipe(texts) for token in doc]
    assert {"And", "and", "but"} <= set(actual)


@pytest.mark.parametrize("pipeline", [pytest.param(name, marks=require_pipeline(name)) for name in TEXTS])
def test_conllu_output_matches_spacy(pipeline, write_file, tmp_path):
    import spacy

    texts = TEXTS[pipeline] * 25
    parse(write_file("\n\n".join(texts), "a.txt"), tmp_path / "out", spacy_model=pipeline, workers=1)
    actual = [
        (
            sentence.metadata["text"],
            token["form"],
            token["lemma"],
            token["upos"],
            token["xpos"],
            token["feats"] or {},
            token["head"],
            token["deprel"],
        )
        for sentence in conllu_package.parse(read_conllu_text(tmp_path / "out"))
        for token in sentence
    ]
    assert actual == [
        (sentence.text, token.text, token.lemma_, token.pos_, token.tag_, token.morph.to_dict(), (token.head != token) * (token.head.i - sentence.start + 1), token.dep_.replace("ROOT", "root"))
        for doc in spacy.load(pipeline, exclude=["ner"]).pipe(texts)
        for sentence in doc.sents
        for token in sentence
    ]  # fmt: skip


@require_pipeline("en_core_web_sm")
def test_entity_merging_pipeline_matches_spacy(write_file, tmp_path):
    import spacy

    nlp, text = spacy.load("en_core_web_sm"), "Ada Lovelace visited New York last spring."
    nlp.add_pipe("merge_entities")
    nlp.to_disk(tmp_path / "merging")
    parse(write_file(text, "a.txt"), tmp_path / "out", spacy_model=tmp_path / "merging", workers=1)
    forms = [token["form"] for token in conllu_package.parse(read_conllu_text(tmp_path / "out"))[0]]
    assert forms == [token.text for token in nlp(text)]
    assert "New York" in forms
    parsed_query = polyad.load(spacy_model=tmp_path / "merging").parse(text)
    assert [token.form for token in parsed_query.tokens] == forms


def test_english_parses_without_spacy(write_file, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    parse(write_file(ENGLISH, "a.txt"), tmp_path / "out", workers=1)
    sentences = conllu_package.parse(read_conllu_text(tmp_path / "out"))
    assert " ".join(sentence.metadata["text"] for sentence in sentences) == " ".join(ENGLISH.split())
    for sentence in sentences:
        detokenized = "".join(token["form"] + ("" if token["misc"] else " ") for token in sentence)
        assert detokenized.strip() == sentence.metadata["text"]
    root = sentences[0].to_tree()
    assert [
        root.token["lemma"],
        *(child.token["deprel"] for child in root.children),
    ] == "bite nsubj dobj punct".split()


def test_index_raw_text_preserves_metadata(write_file, tmp_path, run_cli):
    records = [{"id": "007", "title": "Two\nlines", "text": "The dog bit the man."}, {"id": "x", "text": ""}]
    write_file("\n".join(map(json.dumps, records)), "in/a.jsonl")
    write_file("", "in/empty.txt")
    write_file("The farmer sold the horse.", "in/farm.txt")
    report = run_cli("parse", tmp_path / "in", "-o", tmp_path / "parses", "--workers", 1, "--json").rows[0]
    assert (report["documents"], report["empty documents"]) == (2, 2)
    polyad.index(tmp_path / "in", tmp_path / "store", workers=1)
    events = polyad.events(tmp_path / "store")
    assert events.equals(polyad.events(tmp_path / "parses"))
    assert events.select("verb", "object", "document", "sentence_id", "text").row(1) == (
        *("sell", "horse", "farm", "2-1-1"),
        "The farmer sold the horse.",
    )
    documents = pl.read_parquet(tmp_path / "store/shard-00000/documents.parquet")
    assert documents.rows() == [("007", "title", "Two lines")]


def test_unique_sentence_ids_and_nfc_text(write_file, tmp_path):
    record = json.dumps({"id": "news/a b", "text": "The cafe\u0301 closed."})
    parse(write_file(f"{record}\n{record}", "a.jsonl"), tmp_path / "out", workers=1)
    assert [
        (sentence.metadata["sent_id"], sentence.metadata["text"])
        for sentence in conllu_package.parse(read_conllu_text(tmp_path / "out"))
    ] == [
        ("1-1-1", "The caf\xe9 closed."),
        ("2-1-1", "The caf\xe9 closed."),
    ]


def test_empty_file_has_no_documents(write_file, tmp_path):
    assert parse(write_file("", "a.txt"), tmp_path / "out")["documents"] == 0
    assert read_conllu_text(tmp_path / "out") == ""
    with pytest.raises(InputError, match=r"a\.txt: it holds no text"):
        polyad.train(write_file("", "a.txt"))


def test_changed_text_invalidates_cache(write_file):
    for animal in ("horse", "sheep"):
        text = f"The farmer sold the {animal} at a market. The cook baked the bread in an oven. " * 20
        assert animal in polyad.train(write_file(text, "a.txt"), "additive", workers=1).lexicon.words["noun"]


def test_non_english_requires_explicit_parser(write_file, tmp_path):
    with pytest.raises(InputError, match=r"does not read as English.*--spacy-model"):
        parse(write_file(" ".join(TEXTS["de_core_news_sm"] * 9), "a.txt"), tmp_path / "out")
    assert parse(tmp_path / "a.txt", tmp_path / "out", spacy_model="bundled", workers=1)["documents"] == 1


def test_model_uses_forced_bundled_parser(write_file):
    text = write_file(
        "The farmer sold the horse at a market. The cook baked the bread in an oven. " * 20, "a.txt"
    )
    model = polyad.train(text, "additive", spacy_model="bundled", workers=1)
    assert ("subject", "farmer") in model.read("The horse was sold by the farmer.")


@require_pipeline("en_core_web_sm")
def test_pipeline_path_expands_home(write_file, tmp_path, monkeypatch):
    import spacy

    spacy.load("en_core_web_sm", exclude=["ner"]).to_disk(tmp_path / "custom")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    polyad.index(write_file(ENGLISH, "a.txt"), tmp_path / "store", spacy_model="~/custom", workers=1)
    assert json.loads((tmp_path / "store/corpus.json").read_bytes())["pipeline"] == str(tmp_path / "custom")


def test_resumed_and_parallel_runs_match(write_file, tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "CHUNK_CHARACTERS", 500)
    path, parse_chunk, parsed_names = write_file(ENGLISH * 30, "a.txt"), parsing.parse_chunk, []
    parse(path, tmp_path / "uninterrupted", workers=1)

    def parse_or_interrupt(pipeline, chunk):
        if len(parsed_names) == 4:
            raise KeyboardInterrupt
        parsed_names.append(chunk[0])
        return parse_chunk(pipeline, chunk)

    with monkeypatch.context() as patch:
        patch.setattr(parsing, "parse_chunk", parse_or_interrupt)
        for _ in range(2):
            previous_names, parsed_names = parsed_names, []
            try:
                parse(path, tmp_path / "out", workers=1)
            except KeyboardInterrupt:
                assert not (tmp_path / "out").exists()
    assert len(previous_names) == 4
    assert parsed_names and not set(previous_names) & set(parsed_names)
    parse(path, tmp_path / "two_workers", workers=2)
    assert (
        read_conllu_text(tmp_path / "out")
        == read_conllu_text(tmp_path / "two_workers")
        == read_conllu_text(tmp_path / "uninterrupted")
    )
    assert not list(tmp_path.glob(".*"))


def test_unrelated_output_directory_is_preserved(write_file):
    path = write_file(ENGLISH, "in/a.txt")
    with pytest.raises(OutputError, match=r"holds a\.txt"):
        parse(path, path.parent)
    assert path.read_text() == ENGLISH
