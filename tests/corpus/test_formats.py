"""WaCky, C&C, DocBin, CoNLL-X and the labels of other treebanks. The parses are model-written."""

import gzip
import re
import zlib
from functools import cache
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from parses import clause, conllu

import polyad
from polyad.corpus.formats import blocks
from polyad.errors import InputError, SettingsError


def format_wacky(*sentences):
    """Format `sentences` as WaCky. Each token is form[=lemma]/tag/head/relation."""
    lines = ['<text id="web:one">']
    for sentence in sentences:
        lines.append("<s>")
        for token_id, token in enumerate(sentence.split(), 1):
            word, tag, head, relation = token.split("/")
            form, _, lemma = word.partition("=")
            lines.append(f"{form}\t{lemma or form.lower()}\t{tag}\t{token_id}\t{head}\t{relation}")
        lines.append("</s>")
    return "\n".join([*lines, "</text>\n"])


def format_candc(words, relations):
    """Format a C&C sentence. `words` are form[=lemma]/tag; the comma-separated `relations` use word indexes."""
    tokens = [re.split("[=/]", word) for word in words.split()]
    expanded = re.sub(r"(?<= )\d+", lambda match: f"{tokens[int(match[0])][0]}_{match[0]}", relations)
    line = " ".join(f"{token[0]}|{token[-2].lower()}|{token[-1]}|I-NP|O|N" for token in tokens)
    return "".join(f"({relation})\n" for relation in expanded.split(", ")) + f"<c> {line}\n\n"


def summarize_events(events):
    """Format each event as subject, verb and object, followed by its other attributes."""
    return [
        " ".join(
            [row[role] or "-" for role in ("subject", "verb", "object")]
            + [f"{argument['preposition']}:{argument['noun']}" for argument in row["prepositions"]]
            + [flag for flag in ("passive", "negated", "hypothetical", "coordinated") if row[flag]]
            + [f"{role}:{row[role]}" for role in ("recipient", "modal", "governor") if row[role]]
        )
        for row in events.iter_rows(named=True)
    ]


CASES = {
    "passive": (
        "Glass/NN/2/SBJ was=be/VBD/0/ROOT broken=break/VVN/2/VC by/IN/3/LGS boys=boy/NNS/4/PMOD",
        ("Glass/NN was=be/VBD broken=break/VBN by/IN boys=boy/NNS", "dobj 3 4, ncmod _ 2 3, aux 2 1, ncsubj 2 0 obj"),
        ["boy break glass passive"],
    ),
    "perfect with by": (
        "Ann/NP/2/SBJ has=have/VHZ/0/ROOT come/VVN/2/VC by/IN/3/ADV car/NN/4/PMOD",
        ("Ann/NNP has=have/VBZ come/VBN by/IN car/NN", "dobj 3 4, ncmod _ 2 3, aux 2 1, ncsubj 2 0 _"),
        ["ann come - by:car"],
    ),
    "chain of auxiliaries": (
        "Mills=mill/NNS/2/SBJ may/MD/0/ROOT not/RB/2/VMOD be/VB/2/VC built=build/VVN/4/VC in/IN/5/ADV Leeds/NP/6/PMOD",
        ("Mills=mill/NNS may/MD not/RB be/VB built=build/VBN in/IN Leeds/NNP", "ncmod _ 1 2, dobj 5 6, ncmod _ 4 5, aux 4 3, aux 4 1, ncsubj 4 0 obj"),
        ["- build mill in:leeds passive negated modal:may"],
    ),
    "relative clause": (
        "I/PP/2/SBJ fed=feed/VVD/0/ROOT dogs=dog/NNS/2/OBJ that/WDT/5/SBJ bit=bite/VVD/3/NMOD vets=vet/NNS/5/OBJ",
        ("I/PRP fed=feed/VBD dogs=dog/NNS that/WDT bit=bite/VBD vets=vet/NNS", "dobj 4 5, ncsubj 4 2 _, cmod 3 2 4, dobj 1 2, ncsubj 1 0 _"),
        ["i feed dog", "dog bite vet"],
    ),
    "coordinated subjects": (
        "Ann/NP/4/SBJ and/CC/1/CC Bo/NP/1/COORD lifted=lift/VVD/0/ROOT it/PP/4/OBJ",
        ("Ann/NNP and/CC Bo/NNP lifted=lift/VBD it/PRP", "conj 1 2, conj 1 0, dobj 3 4, ncsubj 3 2 _, ncsubj 3 0 _"),
        ["ann lift it coordinated", "bo lift it coordinated"],
    ),
    "coordinated verbs": (
        "Boards=board/NNS/2/SBJ met=meet/VVD/0/ROOT and/CC/2/CC approved=approve/VVD/2/COORD plans=plan/NNS/4/OBJ",
        ("Boards=board/NNS met=meet/VBD and/CC approved=approve/VBD plans=plan/NNS", "dobj 3 4, conj 2 3, conj 2 1, ncsubj 3 0 _, ncsubj 1 0 _"),
        ["board meet -", "board approve plan"],
    ),
    "particle and negative determiner": (
        "No/DT/2/NMOD cook/NN/3/SBJ gave=give/VVD/0/ROOT jobs=job/NNS/3/OBJ up/RP/3/PRT",
        ("No/DT cook/NN gave=give/VBD jobs=job/NNS up/RP", "det 1 0, ncmod prt 2 4, dobj 2 3, ncsubj 2 1 _"),
        ["cook give up job negated"],
    ),
    "control": (
        "Police/NNS/2/SBJ tried=try/VVD/0/ROOT to/TO/4/VMOD arrest/VV/2/OBJ him/PP/4/OBJ",
        ("Police/NNS tried=try/VBD to/TO arrest/VB him/PRP", "dobj 3 4, ncsubj 3 0 _, xcomp 2 1 3, ncsubj 1 0 _"),
        ["police try -", "police arrest him governor:try"],
    ),
    "two objects": (
        "Ann/NP/2/SBJ gave=give/VVD/0/ROOT Bo/NP/2/IOBJ tea/NN/2/OBJ",
        ("Ann/NNP gave=give/VBD Bo/NNP tea/NN", "dobj 1 2, obj2 1 3, ncsubj 1 0 _"),
        ["ann give tea recipient:bo"],
    ),
    "condition": (
        "We/PP/2/SBJ leave/VVP/0/ROOT if/IN/5/VMOD dogs=dog/NNS/5/SBJ bark/VVP/2/ADV",
        ("We/PRP leave/VBP if/IN dogs=dog/NNS bark/VBP", "ncsubj 4 3 _, ccomp _ 2 4, cmod _ 1 2, ncsubj 1 0 _"),
        ["we leave -", "dog bark - hypothetical"],
    ),
    "copula": (
        "Mills=mill/NNS/2/SBJ are/VBP/0/ROOT old/JJ/2/PRD",
        ("Mills=mill/NNS are=be/VBP old/JJ", "xcomp _ 1 2, ncsubj 1 0 _"),
        [],
    ),
}  # fmt: skip
FILES = {
    "wacky": format_wacky(*(case[0] for case in CASES.values())),
    "candc": "# a header\n\n" + "".join(format_candc(*case[1]) for case in CASES.values()),
}
ALL_EVENTS = [event for case in CASES.values() for event in case[2]]


@pytest.mark.parametrize("case", CASES)
def test_wacky_and_candc_events(case, write_file):
    wacky_parse, candc_parse, expected = CASES[case]
    assert summarize_events(polyad.events(write_file(format_wacky(wacky_parse), "a.xml"))) == expected
    assert summarize_events(polyad.events(write_file(format_candc(*candc_parse), "a.gr"))) == expected


@pytest.mark.parametrize("name", FILES)
def test_whitespace_variants_and_sharding(name, write_file, monkeypatch):
    text = FILES[name]
    for variant in ("\ufeff" + text.replace("\n", "\r\n"), text.rstrip(), "\n" + text.replace("\n", " \n")):
        assert summarize_events(polyad.events(write_file(variant, "in/a.txt").parent)) == ALL_EVENTS
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20_000)
    assert (
        summarize_events(polyad.events(write_file(gzip.compress(text.encode() * 30), "a.gz")))
        == ALL_EVENTS * 30
    )


def test_tags_distinguish_modifier_types(write_file, tmp_path):
    sentence = "the/DT/4/NMOD old/JJ/4/NMOD wool/NN/4/NMOD mill/NN/0/ROOT of/IN/4/NMOD Leeds/NP/5/PMOD"
    words = "the/DT old/JJ wool/NN mill/NN of/IN Leeds/NNP"
    for text in (
        format_wacky(sentence),
        format_candc(words, "det 3 0, ncmod _ 3 1, ncmod _ 3 2, ncmod _ 3 4, dobj 4 5"),
    ):
        pairs = polyad.index(write_file(text, "a"), tmp_path / "store")["pairs"]
        assert (pairs["adjective-noun"], pairs["noun-noun"]) == (1, 1)


def test_wacky_markup_tokens_and_document_id(write_file):
    row = polyad.events(
        write_file(format_wacky("#/NN/2/SBJ Zaps=<unknown>/VVZ/0/ROOT <s>/NN/2/OBJ"), "a")
    ).row(0, named=True)
    assert (row["subject"], row["verb"], row["object"], row["document"]) == ("#", "zaps", "<s>", "web:one")


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("wacky", "\t3\tLGS", "\tLGS", "line 6: the row does not have 6 columns"),
        ("wacky", "\t3\tLGS", "\t9\tLGS", "line 6: the head is not"),
        ("candc", "(aux broken_2 was_1)", "(aux broken_2 was_9)", "line 5: the relation names a word"),
        ("candc", "(aux broken_2 was_1)", "aux", "line 5: expected a relation"),
        ("candc", "Glass|glass|NN|I-NP|O|N", "Glass", "line 7: expected a relation"),
    ],
)
def test_malformed_sentence_raises_unless_skipped(name, old, new, message, write_file):
    path = write_file(FILES[name].replace(old, new, 1), "a")
    with pytest.raises(InputError, match=f"a, {message}"):
        polyad.events(path)
    assert summarize_events(polyad.events(path, skip_bad=True)) == ALL_EVENTS[1:]


def test_spacy_german_labels(write_file):
    sentences = [
        "Den=der/DET+ART/2/nk Mann/NOUN/3/oa beißt=beißen/VERB+VVFIN/0/ROOT der/DET+ART/5/nk Hund/NOUN/3/sb",
        "Brot/NOUN/2/sb wird=werden/AUX+VAFIN/0/ROOT nicht/PART/2/ng von/ADP/8/sbp Ann/PROPN/4/nk und/PART/5/cd Bo/PROPN/6/cj gekauft=kaufen/VERB+VVPP/2/oc",
        "Ann/PROPN/2/sb gibt=geben/VERB+VVFIN/0/ROOT Sport/NOUN/2/oa auf/ADP+PTKVZ/2/svp",
    ]
    assert summarize_events(polyad.events(write_file(conllu(*sentences)))) == [
        "hund beißen mann",
        "ann kaufen brot passive negated coordinated",
        "bo kaufen brot passive negated coordinated",
        "ann aufgeben sport",
    ]


def test_documented_swedish_scheme_without_lemmas(write_file, caplog):
    manual = (Path(__file__).parents[2] / "docs/schemes.md").read_text(encoding="utf-8")
    scheme = write_file(
        re.search(r"```toml[^\n]*\n(# Talbanken.*?)```", manual, re.DOTALL)[1], "talbanken.toml"
    )
    rows = [
        "Bönder N NN _ 2 SS",
        "kan V QV PS 0 ROOT",
        "inte AB AB NA 2 NA",
        "sälja V VV IV 2 VG",
        "mjölk N NN _ 4 OO",
    ]
    lines = (
        "\t".join([str(token_id), form, "_", *cells, "_", "_"])
        for token_id, (form, *cells) in enumerate(map(str.split, rows), 1)
    )
    corpus = write_file("\n".join(lines), "a.conll")
    with pytest.raises(InputError, match="match no scheme"):
        polyad.events(corpus)
    assert summarize_events(polyad.events(corpus, scheme=scheme)) == ["bönder sälja mjölk negated modal:kan"]
    assert "word forms stand in" in caplog.text


@pytest.mark.parametrize(
    ("entry", "message"), [("SS if nuon", "'nuon' is neither"), ("SS when N", "LABEL if")]
)
def test_invalid_scheme_condition_is_rejected(entry, message, write_file):
    with pytest.raises(SettingsError, match=message):
        polyad.events(
            write_file(FILES["wacky"], "a"), scheme=write_file(f'relations.subject = ["{entry}"]', "s.toml")
        )


@cache
def build_docbin(text, **user_data):
    spacy = pytest.importorskip("spacy", reason="DocBin needs the text extra")
    import conllu as conllu_package

    vocab, docs = spacy.blank("en").vocab, []
    for sentence in conllu_package.parse(text):
        columns = {"words": "form", "lemmas": "lemma", "pos": "upos", "deps": "deprel"}
        values = {name: [token[column] for token in sentence] for name, column in columns.items()}
        heads = [(token["head"] or token["id"]) - 1 for token in sentence]
        docs.append(spacy.tokens.Doc(vocab, heads=heads, **values))
    docs = [spacy.tokens.Doc.from_docs(docs[:-1]), spacy.tokens.Doc(vocab), docs[-1]]
    docs[0].user_data.update(user_data)
    return spacy.tokens.DocBin(docs=docs, store_user_data=True).to_bytes()


def test_docbin_matches_conllu(sample_corpus, write_file, tmp_path):
    text = "\n\n".join(sample_corpus.read_text().split("\n\n")[:200]) + "\n\n"
    serialized = build_docbin(text, id="first", year=1999)
    polyad.index(write_file(serialized, "a.spacy"), tmp_path / "store")
    events = polyad.events(tmp_path / "store")
    assert events.drop("document", "meta_year").equals(polyad.events(write_file(text)).drop("document"))
    assert events["document"].unique(maintain_order=True).to_list() == ["first", "a#3"]
    assert pl.read_parquet(tmp_path / "store/shard-00000/documents.parquet").rows() == [
        ("first", "year", "1999")
    ]
    with pytest.raises(InputError, match=r"b\.spacy is cut short"):
        polyad.events(write_file(serialized[:-9], "b.spacy"))


EDITS = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 9),
        st.sampled_from([b"", b"\t", b"\n", b"\n\n", b"1", b"3", b"0", b"_", b"|", b"<", b"(", b")", b"\xff", b"\0", b" ", b"<c> "]),
    ),
    max_size=5,
)  # fmt: skip
FUZZ = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


def apply_edits(data, edits):
    for fraction, length, insert in edits:
        start = 60 + int(fraction * (len(data) - 60))  # keep the format signature intact
        data = data[:start] + insert + data[start + length :]
    return data


@pytest.mark.parametrize("name", FILES)
@FUZZ
@given(edits=EDITS, skip_bad=st.booleans())
def test_fuzzed_input_errors_name_line(name, write_file, edits, skip_bad):
    try:
        events = polyad.events(
            write_file(apply_edits(FILES[name].encode(), edits), "input"), skip_bad=skip_bad
        )
        assert len(events) >= len(ALL_EVENTS) - 4 * len(edits)
    except InputError as error:
        assert re.search(r"input, line \d+: ", str(error))


@FUZZ
@given(edits=EDITS)
def test_fuzzed_docbin_errors_name_file(write_file, edits):
    data = bytearray(zlib.decompress(build_docbin(conllu(*[clause("dog", "bite", "man")] * 3), id="a")))
    for fraction, _, insert in edits:
        start = int(fraction * (len(data) - 5))
        data[start : start + len(insert)] = insert
    try:
        assert len(polyad.events(write_file(zlib.compress(data), "a.spacy"))) <= 3
    except InputError as error:
        assert "a.spacy" in str(error)
