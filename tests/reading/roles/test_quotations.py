"""Statuses in and around direct speech, from raw text. The texts are model-written."""

import pytest
from parses import conllu

import polyad

MARK_PAIRS = ['""', "“”", "''", "‘’", "„“", "»«", "«»"]
# Each text, with < and > for its marks, and the expected status of some verbs.
TEXTS = {
    "The nurse said: <I locked the door. The porter took the key.> She left the room.": (
        "say:asserted lock:reported take:reported leave:asserted"
    ),
    "<We sold the cow. Father bought a horse.> The boy nodded.": "sell:reported buy:reported nod:asserted",
    "<We sold the cow. Father bought a horse.\n\n<The horse kicked him. He cried.>\n\nThe boy nodded.": (
        "sell:reported buy:reported kick:reported cry:reported nod:asserted"
    ),
    "<We sold the cow.\n\nFather bought a horse.>\n\nThe boy nodded.": "buy:reported nod:asserted",
    "<We sold the cow.\n\nThe boy nodded.\n\n<Father bought a horse.>": "nod:asserted buy:reported",
    "<Did you feed the hens?> asked Ruth, and she opened the gate.": (
        "feed:hypothetical ask:asserted open:asserted"
    ),
    "<Shut the door,> Ruth laughed, <or do you like the cold?>": "shut:hypothetical laugh:asserted",
    "<I never touched it,> said Ruth, folding the letter. <The maid broke it.>": (
        "touch:negated say:asserted fold:asserted break:reported"
    ),
    "The soldiers <liberated> the town. They <borrowed a horse> and left.": (
        "liberate:asserted borrow:asserted leave:asserted"
    ),
    "<The boys' dog bit me. I hit it.> The girls' aunt smiled.": "bite:reported hit:reported smile:asserted",
    "<Red Lion> was the sign.\n\nThe boy nodded.\n\nHe saw the twins', not ours.": "nod:asserted",
    "<I was goin' to 'elp him, and he kicked me,> said Ruth.": "kick:reported say:asserted",
    "The boy nodded. <We sold the cow.": "nod:asserted",
    "The clerk signed the form. Nobody objected.>": "sign:asserted",
}


@pytest.mark.parametrize("marks", MARK_PAIRS)
def test_quoted_speech_is_reported(marks, tmp_path):
    for index, text in enumerate(TEXTS):
        content = text.replace("<", marks[0]).replace(">", marks[1])
        (tmp_path / f"{index:02}.txt").write_text(content, encoding="utf-8")
    documents = polyad.events(tmp_path, workers=1).partition_by("document", maintain_order=True)
    for (text, expected), events in zip(TEXTS.items(), documents, strict=True):
        actual = {f"{verb}:{status}" for verb, status in events.select("verb", "status").rows()}
        assert set(expected.split()) <= actual, text


def test_quotation_without_spacing_or_paragraphs(write_file):
    parses = conllu(
        'Bo/NNP/2/nsubj wrote=write/VBD/0/root "/./2/punct rats/NNS/5/nsubj came=come/VBD/2/ccomp',
        "Rats/NNS/2/nsubj ate=eat/VBD/0/root",
        'Rats/NNS/2/nsubj left=leave/VBD/0/root "/./2/punct',
        "Bo/NNP/2/nsubj slept=sleep/VBD/0/root",
    )
    statuses = polyad.events(write_file(parses))["status"].to_list()
    assert statuses == ["asserted", "reported", "reported", "reported", "asserted"]
