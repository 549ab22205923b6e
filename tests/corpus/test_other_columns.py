"""CoNLL-U Plus and CoreNLP's seven columns give the same events as CoNLL-U."""

import pytest

import polyad
from polyad.corpus.formats import blocks
from polyad.errors import InputError

COLUMN_NAMES = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC NER".split()
TOKENS = [
    "1 Foxes fox NOUN NNS _ 2 nsubj _ _ O",
    "2 raided raid VERB VBD _ 0 root _ _ O",
    "3 farms farm NOUN NNS _ 2 obj _ _ O",
]


def format_sentence(columns):
    rows = (dict(zip(COLUMN_NAMES, token.split(), strict=True)) for token in TOKENS)
    return "".join("\t".join(row[name] for name in columns.split()) + "\n" for row in rows) + "\n"


@pytest.mark.parametrize(
    "columns",
    [
        " ".join(COLUMN_NAMES),
        "ID LEMMA FORM UPOS XPOS FEATS HEAD DEPREL DEPS MISC",
        "FORM DEPREL HEAD UPOS LEMMA ID",
    ],
)
@pytest.mark.parametrize("name", ["a.conllup", "a.txt"])
def test_declared_columns_are_used(columns, name, write_file, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 40 * 333)
    events = polyad.events(
        write_file(f"# global.columns = {columns}\n" + format_sentence(columns) * 20, name)
    )
    assert (
        events.select("subject", "verb", "object", "text").rows()
        == [("fox", "raid", "farm", "Foxes raided farms")] * 20
    )


def test_corenlp_columns_are_detected(write_file):
    events = polyad.events(write_file(format_sentence("ID FORM LEMMA XPOS NER HEAD DEPREL"), "a.conll"))
    assert events.select("subject", "verb", "object").rows() == [("fox", "raid", "farm")]


def test_missing_column_or_cell_raises(write_file):
    with pytest.raises(InputError, match="lacks HEAD, DEPREL"):
        polyad.events(write_file("# global.columns = ID FORM\n" + format_sentence("ID FORM")))
    with pytest.raises(InputError, match="line 2: the row does not have"):
        polyad.events(
            write_file(
                "# global.columns = ID FORM HEAD DEPREL\n" + format_sentence(" ".join(COLUMN_NAMES[:10]))
            )
        )
