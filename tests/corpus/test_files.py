import bz2
import gzip
import lzma

import conllu as conllu_package
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from parses import clause, conllu

import polyad
from polyad.corpus.formats import blocks
from polyad.corpus.formats.scan_result import MAX_TOKENS
from polyad.errors import InputError, OutputError, SettingsError

VALID = "# newdoc id = pets\n" + conllu(clause("dog", "bit=bite", "man"), clause("cat", "ate=eat", "fish"))
VARIANTS = {
    "range": VALID.replace("2\tbit", "2-3\tbitman\t_\t_\t_\t_\t_\t_\t_\t_\n2\tbit"),
    "empty node": VALID.replace("3\tman", "2.1\tsaw\tsee\tVERB\t_\t_\t_\t_\t0:root\t_\n3\tman"),
    "crlf": VALID.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + VALID,
    "extra blank lines": "\n\n" + VALID.replace("\n\n", "\n\n \n\t\t\n"),
    "no final blank line": VALID.rstrip("\n"),
    "no blank line between sentences": VALID.replace("\n\n", "\n"),
    "trailing spaces and tabs": VALID.replace("_\n", "_ \t\n"),
    "upper-case labels": VALID.replace("nsubj", "NSUBJ"),
    "other comments": VALID.replace("1\tcat", "# text_en = no\n# newpar\n1\tcat"),
}
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


@pytest.mark.parametrize("variant", VARIANTS)
def test_formatting_variants_give_same_events(variant, write_file):
    assert polyad.events(write_file(VARIANTS[variant])).equals(
        polyad.events(write_file(VALID, "clean.conllu"))
    )


@pytest.mark.parametrize("form", ['"', "#", "New York", "null", "NA", "007", "狗"])
def test_unusual_tokens_are_preserved(form, write_file):
    row = polyad.events(write_file(VALID.replace("dog", form))).row(0, named=True)
    assert (row["subject"], row["text"]) == (form.lower(), f"{form} bit man")


def test_events_include_source_sentence(write_file):
    text = (
        conllu(clause("a", "b", "c"))
        + "# newdoc id = d 1\n# sent_id = s-7\n# text = As typed.\n"
        + VALID[19:]
    )
    assert polyad.events(write_file(text)).select("document", "sentence_id", "text").rows() == [
        ("corpus", "1", "a b c"),
        ("d 1", "s-7", "As typed."),
        ("d 1", "3", "cat ate fish"),
    ]


def test_index_stores_document_metadata(write_file, tmp_path):
    empty = "# newdoc id = empty\n# meta::title = Lost\n"
    fields = "# meta::title = a = b \r\n#meta::year=007\n# meta::note =\n"
    write_file(empty + VALID.replace("pets\n", "pets\n" + fields) + empty, "in/a.conllu")
    write_file("# meta::genre = news\n" + VALID[19:], "in/b.conllu")
    polyad.index(tmp_path / "in", tmp_path / "store")
    assert pl.read_parquet(tmp_path / "store/shard-00000/documents.parquet").rows() == [
        ("pets", "title", "a = b"),
        ("pets", "year", "007"),
        ("pets", "note", ""),
        ("b", "genre", "news"),
    ]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_input_and_truncation_error(suffix, write_file, sample_corpus, tmp_path):
    compressed = COMPRESSORS[suffix](sample_corpus.read_bytes())
    assert polyad.events(write_file(compressed, f"a.conllu.{suffix}")).equals(polyad.events(sample_corpus))
    with pytest.raises(InputError, match=rf"b\.conllu\.{suffix} is cut short"):
        polyad.index(
            [sample_corpus, write_file(compressed[:-20], f"b.conllu.{suffix}")], tmp_path / "out" / "store"
        )
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t2\tobj\t_\t_", "\t2\tobj", "line 4: the row does not have 10 columns"),
        ("\t2\tobj", "\t4\tobj", "line 4: the head is not a token of its sentence"),
        ("\t2\tobj", "\t_\tobj", "line 4: the head is not"),
        ("\t0\troot", "\t3\troot", "line 3: the heads form a cycle"),
        ("3\tman", "5\tman", "line 4: the ID"),
    ],
)
def test_malformed_sentence_raises_unless_skipped(old, new, message, write_file, tmp_path):
    path = write_file(VALID.replace(old, new, 1))
    with pytest.raises(InputError, match=f"corpus.conllu, {message}"):
        polyad.events(path)
    assert polyad.index(path, tmp_path / "store", skip_bad=True)["skipped"]["malformed sentences"] == 1
    assert polyad.events(tmp_path / "store").select("subject", "document", "sentence_id").rows() == [
        ("cat", "pets", "2")
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "No sentence"),
        (VALID.replace("\n", "\r"), "lines end in CR alone"),
        (VALID.encode("utf-16"), "not UTF-8"),
        (VALID.replace("cat", "café").encode("latin-1"), "line 6: this is not UTF-8"),
        (VALID.replace("nsubj", "SS").replace("obj", "OO"), r"\(SS, root, OO\) match no scheme.*--scheme"),
        (VALID.replace("NOUN", "N").replace("VERB", "V") * 20, r"none of its parts of speech \(N, V\)"),
        (conllu("a/NN/0/root" + " b/NN/1/conj" * MAX_TOKENS), "more than 5,000 tokens"),
        ("x" * (5 << 20), "no sentence ends within"),
    ],
    ids=["empty", "cr", "utf-16", "latin-1", "labels", "tags", "long sentence", "long line"],
)
def test_invalid_file_error_names_cause(content, message, write_file):
    with pytest.raises(InputError, match=message):
        polyad.events(write_file(content))


def test_custom_scheme_file(write_file):
    corpus = write_file(VALID.replace("nsubj", "SS").replace("obj", "OO"))
    scheme = 'extends = "ud"\n[relations]\nsubject = ["SS"]\nobject = ["OO"]\nother = ["root"]\n'
    assert polyad.events(corpus, scheme=write_file(scheme, "custom.toml"))["object"].to_list() == [
        "man",
        "fish",
    ]
    with pytest.raises(SettingsError, match=r"'subjekt' means nothing.*subject"):
        polyad.events(corpus, scheme=write_file(scheme.replace("subject", "subjekt"), "custom.toml"))


def test_directory_with_mixed_schemes(write_file, tmp_path):
    write_file(conllu(clause("dog", "bite", "man")), "in/a.conllu")
    write_file(
        conllu(clause("cat", "eat", "fish").replace("obj", "dobj") + " in/IN/2/prep tin/NN/4/pobj"),
        "in/b/c.CONLLU",
    )
    write_file("not a corpus", "in/README.txt")
    events = polyad.events(tmp_path / "in")
    assert events.select("object", "document", pl.col("prepositions").list.len()).rows() == [
        ("man", "a", 0),
        ("fish", "b/c", 1),
    ]


def test_sharding_preserves_events_and_line_numbers(sample_corpus, write_file, monkeypatch, tmp_path):
    expected = polyad.events(sample_corpus)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100_000)
    polyad.index(sample_corpus, tmp_path / "store")
    assert len(list((tmp_path / "store").glob("shard-*"))) > 5
    assert polyad.events(tmp_path / "store").equals(expected)
    text = sample_corpus.read_text()
    with pytest.raises(InputError, match=f"line {text.count(chr(10)) + 1}:"):
        polyad.events(write_file(text + "oops\n"))


def test_tokens_match_conllu_package(sample_corpus, tmp_path):
    polyad.index(sample_corpus, tmp_path / "store")
    tokens, words, relations = (
        pl.read_parquet(tmp_path / f"store/shard-00000/{name}.parquet")
        for name in ("tokens", "words", "relations")
    )
    actual = zip(
        words["form"].gather(tokens["word"]),
        relations["label"].gather(tokens["relation"]),
        tokens["head"],
        strict=True,
    )
    expected = [
        (token["form"], token["deprel"], token["head"] and token["head"] - token["id"])
        for sentence in conllu_package.parse(sample_corpus.read_text())
        for token in sentence
    ]
    assert list(actual) == expected


def test_index_merges_inputs_and_protects_files(write_file, tmp_path):
    first, second = write_file(VALID, "a.conllu"), write_file(conllu(clause("fox", "see", "hen")), "b.conllu")
    polyad.index(first, tmp_path / "store")
    assert polyad.index([tmp_path / "store", second], tmp_path / "store")["read"]["sentences"] == 3
    assert polyad.events(tmp_path / "store")["subject"].to_list() == ["dog", "cat", "fox"]
    user_file = write_file("mine", "store/notes.txt")
    with pytest.raises(OutputError, match=r"notes\.txt"):
        polyad.index(first, tmp_path / "store")
    assert user_file.read_text() == "mine"


@pytest.mark.parametrize(("old", "new"), [('"shard-00000"', '"../elsewhere"'), ('"tokens":', '"tokns":')])
def test_corrupt_manifest_is_rejected(old, new, write_file, tmp_path):
    polyad.index(write_file(VALID), tmp_path / "store")
    write_file((tmp_path / "store/corpus.json").read_text().replace(old, new), "store/corpus.json")
    with pytest.raises(InputError, match=r"corpus\.json is damaged"):
        polyad.events(tmp_path / "store")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(VALID)),
            st.integers(0, 9),
            st.sampled_from([b"", b"\t", b"\n", b"1", b"2", b"0", b"#", b"-", b"\xff", b"\r", b"\0", b" "]),
        ),
        max_size=4,
    )
)
def test_fuzzed_conllu_errors_name_file(write_file, edits):
    data = VALID.encode()
    for start, length, insert in edits:
        data = data[:start] + insert + data[start + length :]
    try:
        assert len(polyad.events(write_file(data))) <= 3
    except InputError as error:
        assert "corpus.conllu" in str(error)
