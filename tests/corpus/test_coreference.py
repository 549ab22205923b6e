"""CorefUD annotation, against udapi and hand counts. The sentences are model-written."""

import pytest

import polyad
from polyad.corpus.formats import blocks
from polyad.corpus.store import ENTITY_SCOPE_SEPARATOR, Corpus
from polyad.search import search

# Each token is ID FORM UPOS HEAD DEPREL, then any Entity value.
SENTENCES = [
    "1 Even ADV 3 advmod (e1-person-2, 2 Orla PROPN 3 nsubj e1), 3 hid VERB 0 root",
    "1 A DET 2 det (e2[1/2]-object-2, 2 boat NOUN 3 nsubj e2[1/2]), 3 sank VERB 0 root, "
    "4 from ADP 5 case (e2[2/2]-object-2, 5 Leith PROPN 2 nmod (e3-place-1)e2[2/2])",
    "1 Then ADV 2 advmod, 1.1 _ PRON 2 nsubj (e1-person-1), 2 raised VERB 0 root, 3 it PRON 2 obj (e2-object-1)",
]


def format_document(sentences, declaration="eid-etype-head-other"):
    lines = ["# newdoc", *([f"# global.Entity = {declaration}"] if declaration else [])]
    for sentence in sentences:
        for token in sentence.split(", "):
            token_id, form, pos, head, relation, *entity = token.split()
            tree = ["_", "_", f"{head}:{relation}"] if "." in token_id else [head, relation, "_"]
            misc = f"Entity={entity[0]}" if entity else "_"
            lines.append("\t".join([token_id, form, form, pos, "_", "_", *tree, misc]))
        lines.append("")
    return "\n".join(lines) + "\n"


def load_mentions(path):
    """Return (head form, entity) for each mention."""
    polyad.index(path, path.with_suffix(".store"), workers=1)
    mentions = []
    for shard in Corpus.open(path.with_suffix(".store")).shards:
        forms = shard.read("words")["form"].gather(shard.read("tokens")["word"])
        mentions += [(forms[position], entity) for position, entity in shard.read_mentions().rows()]
    return mentions


def test_mention_heads_match_udapi(write_file):
    udapi = pytest.importorskip("udapi")
    path = write_file(format_document(SENTENCES), "a.conllu")
    expected = [
        (mention.head.form, mention.entity.eid) for mention in udapi.Document(str(path)).coref_mentions
    ]
    actual = [(form.replace("∅", "_"), entity[-2:]) for form, entity in load_mentions(path)]
    assert actual == expected
    assert len(actual) == 5


def test_zero_subject_resolves_to_entity(write_file):
    hits = search(write_file(format_document(SENTENCES), "a.conllu"), subject="Orla").table()
    assert hits.select("verb", "object").rows() == [("hid", None), ("raised", "boat")]


@pytest.mark.parametrize(
    ("declaration", "opening", "closing", "expected"),
    [
        ("etype-GRP-infstat", "(person-7-new", "7)", [("cook", "7")]),
        ("entity-GRP", "(person-7", "person-7)", [("cook", "7")]),
        ("GRP-etype-head", "(7-person-1", "7)", [("cook", "7")]),
        (None, "(person-7", "person-7)", [("cook", "person-7")]),
        ("etype", "(person", "person)", []),
    ],
)
def test_declaration_names_fields(write_file, declaration, opening, closing, expected):
    sentence = f"1 The DET 2 det {opening}, 2 cook NOUN 3 nsubj {closing}, 3 hid VERB 0 root"
    assert load_mentions(write_file(format_document([sentence], declaration), "a.conllu")) == expected


def test_eid_spans_documents_and_shards_of_one_file(write_file, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2_000)
    text = format_document(SENTENCES[:1]) + format_document(SENTENCES[:1], None) * 40
    write_file(text, "in/a.conllu")
    entities = [entity for _, entity in load_mentions(write_file(text, "in/b.conllu").parent)]
    assert entities == [entities[0]] * 41 + [entities[-1]] * 41
    assert entities[0] != entities[-1]
    assert ENTITY_SCOPE_SEPARATOR in entities[0]
