"""Constructions that the parser learns from augmented and synthetic data. The sentences are model-written."""

import pytest

import polyad
from polyad.reading.reader import read


@pytest.fixture(scope="module")
def model():
    return polyad.load()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She's broken the vase.", "subject=she verb=break object=vase"),
        ("The clerk's taken the money.", "subject=clerk verb=take object=money"),
        ("He's been arrested.", "verb=arrest object=he"),
        ("We're painting fences.", "subject=we verb=paint object=fence"),
        ("The guests were arrived.", "subject=guest verb=arrive"),
        ("The sailor was gone.", "subject=sailor verb=go"),
        ("The miller grindeth the corn.", "subject=miller verb=grind object=corn"),
        ("He's fixin' the roof.", "subject=he verb=fix object=roof"),
        (
            "trains from Madrid to Lisbon",
            "noun=train preposition=from object=madrid preposition=to object=lisbon",
        ),
    ],
)
def test_roles(model, text, expected):
    assert " ".join(f"{role}={lemma}" for role, lemma in model.read(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She'd cut the rope that morning.", ("she", "cut", "rope", "asserted")),
        ("Under no circumstances did the bank lend money.", ("bank", "lend", "money", "negated")),
        (
            "Were the council to close the school, parents would protest.",
            ("council", "close", "school", "hypothetical"),
        ),
    ],
)
def test_events(write_file, text, expected):
    events = polyad.events(write_file(text, "text.txt"))
    assert expected in events.select("subject", "verb", "object", "status").rows()


@pytest.mark.parametrize(
    ("text", "sentence_count"),
    [
        ("The child had hepatitis B. Doctors treated the infection.", 2),
        ("The shop opens at 9 a.m. Customers wait outside.", 2),
        ("The judge met J. Thornbury at the court.", 1),
        ("The report says the U.S. Army built the bridge.", 1),
    ],
)
def test_sentence_end_after_abbreviation(text, sentence_count):
    parses = read([text])
    assert (
        len(parses.sentence_starts) - 1
        == len(parses.confidence)
        == (parses.head == 0).sum()
        == sentence_count
    )
