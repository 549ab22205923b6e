"""The corpus here is model-written."""

import csv
import errno
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from parses import clause, conllu

import polyad
from polyad import PolyadError
from polyad.corpus.formats import blocks
from polyad.corpus.metadata import DocumentRegistry
from polyad.search import query_expansion, search
from polyad.search.index_cache import open_index
from polyad.utils.parallel import Workers

EVENTS = (
    "# newdoc id = gazette\n# meta::year = 1901\n# meta::place = =Leeds\n"
    + conllu(
        "Officers=officer/NNS/2/nsubj arrested=arrest/VBD/0/root thieves=thief/NNS/2/obj",
        "Burglars=burglar/NNS/3/nsubj:pass were=be/VBD/3/aux:pass detained=detain/VBN/0/root by/IN/5/case "
        "detectives=detective/NNS/3/obl:agent",
        "Thieves=thief/NNS/2/nsubj detained=detain/VBD/0/root officers=officer/NNS/2/obj",
        clause("chef", "cook", "soup"),
    )
    + "# newdoc id = courier\n# meta::year = 1902\n"
    + conllu(
        "Officers=officer/NNS/3/nsubj never/RB/3/advmod arrested=arrest/VBD/0/root him=he/PRP/3/obj",
        "Officers=officer/NNS/3/nsubj may/MD/3/aux arrest/VB/0/root him=he/PRP/3/obj",
        "Bo/NNP/2/nsubj said=say/VBD/0/root officers=officer/NNS/4/nsubj arrested=arrest/VBD/2/ccomp him=he/PRP/4/obj",
    )
    + "# newdoc id = letter\n"
    + conllu("Officers=officer/NNS/2/nsubj arrested=arrest/VBD/0/root -2+3/NN/2/obj")
)
NAMES = {
    "ud": conllu(
        "Dr/NNP/4/nsubj Orla/NNP/1/flat Quennell/NNP/1/flat signed=sign/VBD/0/root it/PRP/4/obj",
        "Tam/NNP/3/nsubj Quennell/NNP/1/flat signed=sign/VBD/0/root it/PRP/3/obj",
        "Bank/NNP/4/nsubj of/IN/3/case Harrowby/NNP/1/nmod signed=sign/VBD/0/root it/PRP/4/obj",
        "Harrowby/NNP/2/compound clerks=clerk/NNS/3/nsubj signed=sign/VBD/0/root it/PRP/3/obj",
    ),
    "spacy": conllu(
        "Dr/NNP/2/compound Orla/NNP/3/compound Quennell/NNP/4/nsubj signed=sign/VBD/0/ROOT it/PRP/4/dobj",
        "Tam/NNP/2/compound Quennell/NNP/3/nsubj signed=sign/VBD/0/ROOT it/PRP/3/dobj",
        "Bank/NNP/4/nsubj of/IN/1/prep Harrowby/NNP/2/pobj signed=sign/VBD/0/ROOT it/PRP/4/dobj",
        "Harrowby/NNP/2/compound clerks=clerk/NNS/3/nsubj signed=sign/VBD/0/ROOT it/PRP/3/dobj",
    ),
}


@pytest.fixture(scope="module")
def model(trained_model):
    return trained_model("default")


@pytest.fixture
def corpus(write_file):
    return write_file(EVENTS)


def get_triples(hits):
    return hits.table().select("subject", "verb", "object").rows()


def test_near_words_match_passive_paraphrase(corpus, model):
    hits = search(corpus, subject="officers", verb="arrested", object="thief", model=model, near=10)
    assert get_triples(hits) == [("officer", "arrest", "thief"), ("detective", "detain", "burglar")]
    assert hits.table()["exact"].to_list() == [True, False]
    hit = hits.table().row(1, named=True)
    assert hit["text"] == "Burglars were detained by detectives"
    assert (hit["document"], hit["meta_year"], hit["passive"]) == ("gazette", "1901", True)
    assert ("thief", "detain", "officer") not in get_triples(
        search(corpus, subject="officer", verb="arrest", model=model, near=10)
    )


def test_bundled_model_expansion_respects_roles(write_file):
    corpus = conllu(
        "protesters=protester/NNS/3/nsubj:pass were=be/VBD/3/aux:pass detained=detain/VBN/0/root by/IN/5/case "
        "officers=officer/NNS/3/obl:agent",
        clause("protester", "detain", "officer"),
        clause("officer", "feed", "protester"),
    )
    assert get_triples(search(write_file(corpus), subject="police", verb="arrest", near=True)) == [
        ("officer", "detain", "protester")
    ]


def test_options_disable_near_words(corpus, model):
    roles = {"subject": "officer", "verb": "arrest", "object": "thief", "model": model, "near": 10}
    assert len(search(corpus, **roles)) == 2
    for options in ({"exact": True}, {"without": "detained"}, {"near": 0}):
        assert get_triples(search(corpus, **roles | options)) == [("officer", "arrest", "thief")]


def test_statuses_are_counted_separately(corpus, model):
    hits = search(corpus, subject="officer", verb="arrest", exact=True, model=model)
    assert hits.table()["status"].to_list() == ["asserted", "negated", "hypothetical", "reported", "asserted"]
    assert hits.table()["factual"].to_list() == [True, False, False, False, True]
    assert hits.counts()["exact"] == {"asserted": 2, "negated": 1, "hypothetical": 1, "reported": 1}
    assert hits.count_by("year").rows() == [("1901", 1, 0, 0, 0), ("1902", 0, 1, 1, 1), (None, 1, 0, 0, 0)]
    with pytest.raises(PolyadError, match=r"no field 'month'.*year, place"):
        hits.count_by("month")


@pytest.mark.parametrize("scheme", NAMES)
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Orla Quennell", ["Dr Orla Quennell"]),
        ("QUENNELL", ["Dr Orla Quennell", "Tam Quennell"]),
        ("Ann Quennell", []),
        ("nell", []),
        ("the Bank of Harrowby", ["Bank of Harrowby"]),
        ("Harrowby", []),
        ("Harrowby clerks", ["Harrowby clerk"]),
    ],
)
def test_unknown_names_match_exactly(write_file, model, scheme, name, expected):
    hits = search(write_file(NAMES[scheme]), subject=name, model=model)
    assert hits.table()["subject_name"].to_list() == expected


def test_sharded_hits_match_event_table(sample_corpus, model, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100_000)
    copy = tmp_path / "copy.conllu"
    copy.write_bytes(sample_corpus.read_bytes())
    polyad.index(copy, tmp_path / "store")
    hits = search(tmp_path / "store", verb=["chase", "serve"], exact=True, model=model)
    assert len(hits.index.shard_starts) > 3
    expected = polyad.events(sample_corpus).filter(pl.col("verb").is_in(["chase", "serve"]))
    columns = ["subject", "verb", "object", "passive", "sentence_id", "text"]
    assert hits.table()[columns].equals(expected[columns])
    assert hits.table(5, skip=100)[columns].equals(expected[columns][100:105])
    assert dict(hits.count_by("subject")[["subject", "asserted"]].rows()) == Counter(expected["subject"])


def test_eventless_corpus_has_no_hits(write_file, model):
    hits = search(write_file(conllu("Good/JJ/2/amod morning/NN/0/root")), verb="arrest", model=model)
    assert len(hits.index.read_column("verb")) == 0
    assert hits.table().is_empty()
    assert not any(hits.counts()["exact"].values())


@pytest.mark.parametrize("name", ["verb.npy", "sentences-0.parquet"])
@pytest.mark.parametrize("padding", [b"", bytes(1)])
def test_corrupt_index_is_rebuilt(corpus, model, name, padding):
    path = search(corpus, verb="cook", model=model).index.directory / name
    path.write_bytes(path.read_bytes()[:-32] + padding * 32)
    assert get_triples(search(corpus, verb="cook", model=model)) == [("chef", "cook", "soup")]


def test_cli_lists_counts_and_saves(corpus, model, run_cli, tmp_path):
    model.save(tmp_path / "model")
    arguments = (
        "search",
        corpus,
        "--subject",
        "officer",
        "--verb",
        "arrest",
        "--near",
        "-m",
        tmp_path / "model",
    )
    listing = run_cli(*arguments)
    assert "officer | arrest | he  [hypothetical, with 'may']" in listing.stdout
    assert "exact: 2 asserted, 1 negated, 1 hypothetical, 1 reported" in listing.stderr
    assert len(run_cli(*arguments, "--json").rows) == 6
    assert [row["asserted"] for row in run_cli(*arguments, "--count-by", "voice", "--json").rows] == [2, 1]

    assert run_cli(*arguments, "-o", tmp_path / "hits.csv").exit_code == 0
    with (tmp_path / "hits.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 6
    assert (rows[0]["meta_place"], rows[4]["object"]) == ("'=Leeds", "'-2+3")

    for invalid_arguments in (["--verb", " "], ["--least", "2"], ["-o", tmp_path / "hits.doc"]):
        assert run_cli(*arguments, *invalid_arguments).exit_code == 2
    assert "Give a subject" in run_cli("search", corpus).stderr


def test_output_cannot_overwrite_corpus_text(corpus, run_cli, write_file, tmp_path):
    for _ in range(2):
        assert (
            "exact: 1 asserted"
            in run_cli("search", tmp_path, "--verb", "cook", "-o", tmp_path / "hits.csv").stderr
        )
    texts = write_file("id,text\n1,Dogs bark.\n", "texts.csv")
    assert "part of the corpus" in run_cli("search", tmp_path, "--verb", "cook", "-o", texts).stderr


def test_near_words_default_to_suggestions(corpus, model):
    hits = search(corpus, verb="arrest", model=model)
    assert "detain" in hits.near["verb"]
    assert set(hits.table()["verb"]) == {"arrest"}
    assert search(corpus, verb="arrest", model=model, exact=True).near == {"verb": {}}


def test_count_by_separates_match_types(corpus, model):
    counts = search(corpus, verb="arrest", model=model, near=10).count_by("year")
    assert counts.select("year", "match", "asserted").rows()[:2] == [
        ("1901", "exact", 1),
        ("1901", "by meaning", 2),
    ]


@pytest.mark.parametrize(
    ("token", "matching", "non_matching", "expected_lemma"),
    [
        ("taxes=taxis/NNS", ["tax", "TAXES"], ["taxi", "taxis"], "tax"),
        ("taxis=taxis/NNS", ["taxi", "taxis"], ["tax", "taxes"], "taxi"),
        ("bases=basis/NNS", ["base", "basis", "bases"], [], None),
        ("tax/NN", ["tax", "taxes"], ["taxi"], "tax"),
        ("Indians=Indians/PROPN+NNPS", ["Indian", "Indians", "the Indians"], ["India"], "indian"),
        ("Indian/NNP", ["Indian", "Indians"], [], "indian"),
        ("leaves=leave/NNS", ["leaf", "leaves"], ["leave"], "leaf"),
        ("Women=Women/PROPN+NNPS", ["woman", "women"], ["man"], "woman"),
        ("Williams/NNP", ["Williams"], ["William"], "williams"),
        ("William/NNP", ["William"], ["Williams"], "william"),
        ("Leeds=leed/NNS", ["Leeds"], [], None),
        ("Zorblings=Zorblings/PROPN+NNPS", ["Zorbling", "Zorblings"], [], "zorbling"),
        ("people/NNS", ["people"], [], "people"),
    ],
)
def test_noun_matches_all_forms(write_file, token, matching, non_matching, expected_lemma):
    corpus = write_file(conllu(f"We/PRP/2/nsubj saw=see/VBD/0/root {token}/2/obj"))
    assert [word for word in matching + non_matching if len(search(corpus, object=word))] == matching
    assert expected_lemma in (None, search(corpus, verb="see").count_by("object")["object"][0])


@pytest.mark.parametrize(
    ("token", "matching", "non_matching"),
    [
        ("singing=singe/VBG", ["sing", "sang", "singing"], ["singe"]),
        ("bought=bought/VBD", ["buy", "buys", "bought"], []),
        ("stared=stare/VBD", ["stare", "staring"], ["star"]),
        ("founded=found/VBD", ["found", "founds"], ["find"]),
        ("put/VBD", ["put", "putting"], ["putt"]),
    ],
)
def test_verb_matches_all_forms(write_file, token, matching, non_matching):
    corpus = write_file(conllu(f"They/PRP/2/nsubj {token}/0/root", clause("chef", "cook", "soup")))
    assert [word for word in matching + non_matching if len(search(corpus, verb=word))] == matching


def test_german_name_matches_without_expansion(write_file):
    corpus = write_file(
        conllu(
            "Frau/NOUN+NN/3/sb Albers/PROPN+NE/1/nk schrieb=schreiben/VERB+VVFIN/0/ROOT den/DET+ART/5/nk "
            "Brief/NOUN+NN/3/oa",
            "Er/PRON+PPER/2/sb las=lesen/VERB+VVFIN/0/ROOT das/DET+ART/4/nk Memo/NOUN+NN/2/oa",
        )
    )
    hit = search(corpus, subject="Frau Albers").table().row(0, named=True)
    assert (hit["subject"], hit["subject_name"], hit["verb"]) == ("albers", "Frau Albers", "schreiben")
    hits = search(corpus, object="Brief", near=10, least=0.01)
    assert (len(hits), hits.near) == (1, {"object": {}})
    assert "its language" in hits.notes[0]


@pytest.mark.parametrize("query", ["was arrested", "arest", "arrest*", "arr*", "arrset"])
def test_missing_word_gets_suggestions(corpus, run_cli, query):
    stderr = run_cli("search", corpus, "--verb", query).stderr
    assert f"No event of this corpus has the verb {query!r}." in stderr
    assert "Try: arrest" in stderr


@pytest.mark.parametrize("has_fields_column", [True, False])
def test_duplicate_document_ids_are_disambiguated(write_file, tmp_path, has_fields_column):
    files = [
        write_file(
            f"# newdoc id = 1\n# meta::year = {year}\n" + conllu(*[clause("dog", "bite", "man")] * 2),
            f"{year}.conllu",
        )
        for year in (1901, 1902)
    ]
    shard = tmp_path / "store/shard-00000"
    polyad.index(files, shard.parent)
    sentences, fields = (pl.read_parquet(shard / f"{name}.parquet") for name in ("sentences", "documents"))
    if not has_fields_column:  # as in a store of format 1
        sentences = sentences.drop("fields")
    documents = DocumentRegistry()
    assert documents.add(sentences, fields).tolist() == [0, 0, 1, 1]
    assert documents.to_table().rows() == [("1", "1901"), ("1 (2)", "1902")]
    assert search(files, verb="bite").count_by("document", "year").rows() == [
        ("1", "1901", 2, 0, 0, 0),
        ("1 (2)", "1902", 2, 0, 0, 0),
    ]


def test_deleted_open_index_is_rebuilt(corpus):
    index = open_index(corpus, Workers(1))
    hits = search(index, verb="cook")
    shutil.rmtree(index.directory)
    assert get_triples(hits) == get_triples(search(index, verb="cook")) == [("chef", "cook", "soup")]


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_failed_index_build_is_recoverable(corpus, run_cli, monkeypatch, tmp_path, error):
    polyad.index(corpus, tmp_path / "store")
    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path / "cache"))

    def raise_error(*_):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", raise_error)
        result = run_cli("search", tmp_path / "store", "--verb", "cook")
    assert result.exit_code != 0
    assert ("No space left" in result.stderr) == isinstance(error, OSError)
    assert len(run_cli("search", tmp_path / "store", "--verb", "cook", "--json").rows) == 1


@pytest.mark.parametrize(
    "invalid_arguments",
    [
        {"verb": ["build", None]},
        {"verb": 3},
        {"near": "5"},
        {"where": "year"},
        {"status": "true"},
        {"aliases": 3},
    ],
)
def test_invalid_arguments_raise_polyad_error(corpus, invalid_arguments):
    with pytest.raises(PolyadError):
        search(corpus, **{"verb": "cook"} | invalid_arguments)


def test_model_accepts_directory_path(corpus, model, tmp_path):
    model.save(tmp_path / "model")
    hits = search(corpus, verb="arrest", model=str(tmp_path / "model"), near=10)
    assert "detain" in hits.table()["verb"]


def test_count_by_requires_a_field(corpus):
    with pytest.raises(PolyadError, match="Name a field"):
        search(corpus, verb="arrest").count_by()


@pytest.mark.parametrize(
    ("role", "word", "near", "antonyms"),
    [
        ("verb", "increase", "augment", ["decrease", "reduce", "lower", "cut"]),
        ("verb", "buy", "purchase", ["sell", "vend"]),
        ("verb", "enact", "legislate", ["repeal", "rescind"]),
        ("subject", "woman", "lady", ["man", "boy", "gentleman"]),
    ],
)
def test_near_words_exclude_antonyms(write_file, monkeypatch, role, word, near, antonyms):
    monkeypatch.setattr(query_expansion, "_find_candidates", lambda *_: dict.fromkeys([near, *antonyms], 0.9))
    default_roles = {"subject": "firm", "verb": "pay", "object_": "tax"}
    corpus = write_file(
        conllu(*(clause(**default_roles | {role: filler}) for filler in [word, near, *antonyms]))
    )
    assert search(corpus, **{role: word}, near=10).table()[role].to_list() == [word, near]


@pytest.mark.parametrize(
    ("options", "excluded_modules"),
    [((), set()), (("--exact",), {"polyad.models.model", "polyad.search.index_builder"})],
)
def test_store_search_avoids_heavy_imports(corpus, tmp_path, options, excluded_modules):
    polyad.index(corpus, tmp_path / "store")
    if "--exact" in options:
        search(tmp_path / "store", verb="cook")  # building the index loads the bundled model's lexicon
    arguments = ["search", tmp_path / "store", "--verb", "cook", *options]
    command = [sys.executable, "-X", "importtime", "-m", "polyad", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "polars" in imported
    assert not imported & {"numba", "scipy", "pydantic", "rich", "matplotlib", *excluded_modules}


def test_every_search_warns_of_skipped_verbs(write_file, tmp_path, caplog):
    subjects = "Cats/NNS/41/nsubj " + "dogs/NNS/1/conj " * 39
    objects = "rats/NNS/41/obj" + " mice/NNS/42/conj" * 39
    corpus = write_file(conllu(f"{subjects}chase/VBP/0/root {objects}", clause("chef", "cook", "soup")))
    polyad.index(corpus, tmp_path / "store")
    for _ in ("first", "later"):
        caplog.clear()
        search(tmp_path / "store", verb="cook")
        assert caplog.text.count("1 verb whose conjuncts") == 1
