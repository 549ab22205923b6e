"""Invariants of the resolver on random trees, and its tables other than events."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from parses import conllu

import polyad
from polyad.corpus.shard import build_forest
from polyad.corpus.store import Corpus
from polyad.grammar.forest import NODE_ROLES
from polyad.reading.roles.events import extract_events
from polyad.reading.roles.parse_columns import Parse
from polyad.reading.roles.scheme import BUILT_IN_SCHEMES, Traits
from polyad.reading.roles.scheme_file import read_scheme_file
from polyad.reading.roles.tree_builder import build_trees
from polyad.reading.roles.vocabulary import NONE, DescriptionType, Implication, Pos, Role, Status, WordClass
from polyad.utils import jitable


def make_random_parse(seed, text_count=3_000, length=9):
    """Return random trees with arbitrary roles, parts of speech and word classes."""
    rng, size = np.random.default_rng(seed), text_count * length
    heads = np.zeros((text_count, length), int)
    for offsets in heads:
        order = rng.permutation(length)
        for index in range(1, length):
            offsets[order[index]] = order[rng.integers(index)] - order[index]
    classes = (rng.random((size, len(WordClass))) < 0.08) @ np.array(list(WordClass))
    pos_ids = rng.choice([*Pos, *[Pos.VERB, Pos.NOUN] * 4], size)
    traits = Traits(pos_ids, classes, *rng.integers(len(Implication), size=(2, size)))
    roles = rng.choice([*range(Role.MAIN_VERB), *[Role.SUBJECT, Role.OBJECT, Role.CONJUNCT] * 3], size)
    return Parse(np.arange(text_count + 1) * length, heads.ravel(), roles, np.arange(size), traits, False)


def test_python_and_compiled_results_match(monkeypatch):
    parse, results = make_random_parse(0), []
    for threshold in (10**9, -1):
        monkeypatch.setattr(jitable, "TOKENS_WORTH_LOADING", threshold)
        monkeypatch.setattr(jitable, "TOKENS_WORTH_COMPILING", threshold)
        forest = build_trees(parse)
        results.append(
            [*extract_events(parse)[0].values(), forest.starts, forest.heads, forest.roles, forest.positions]
        )
    assert len(results[0][0]) > 1_000
    for plain, compiled in zip(*results, strict=True):
        assert np.array_equal(plain, compiled)


def test_tree_roles_match_events():
    parse = make_random_parse(1, text_count=5_000)
    forest, events = build_trees(parse), extract_events(parse)[0]["events"]
    rows = np.arange(len(forest.heads))
    assert len(np.unique(forest.positions)) == len(rows)
    assert np.array_equal(forest.heads < 0, rows == forest.starts[forest.phrase_ids])
    assert (
        (forest.heads < rows) & ((forest.heads < 0) | (forest.heads >= forest.starts[forest.phrase_ids]))
    ).all()

    # A noun with no dependents, directly under the verb of an event.
    is_leaf = ~np.isin(rows, forest.heads) & (parse.traits.pos_ids[forest.positions] == Pos.NOUN)
    subjects = rows[is_leaf & (forest.roles == NODE_ROLES.index("subject"))]
    pairs = zip(forest.positions[forest.heads[subjects]], forest.positions[subjects], strict=True)
    verb_agent_pairs = set(map(tuple, events[:, :2].tolist()))
    is_agent = [(verb, noun) in verb_agent_pairs for verb, noun in pairs if verb in events[:, 0]]
    assert len(is_agent) > 50
    assert all(is_agent)


@pytest.mark.parametrize("name", BUILT_IN_SCHEMES)
def test_built_in_schemes_are_valid(name):
    assert read_scheme_file(BUILT_IN_SCHEMES[name], list(BUILT_IN_SCHEMES))["relations"]


@pytest.mark.parametrize(
    ("parse", "expected"),
    [
        ("Rats=rat/NNS/2/nsubj are=be/VBP/0/ROOT pests=pest/NNS/2/attr", ["rat predicate pest asserted"]),
        ("Rats=rat/NNS/3/nsubj are=be/VBP/3/cop pests=pest/NNS/0/root", ["rat predicate pest asserted"]),
        (
            "Rats=rat/NNS/4/nsubj are=be/VBP/4/cop not/RB/4/advmod big/JJ/0/root or/CC/6/cc bold/JJ/4/conj",
            ["rat predicate big negated", "rat predicate bold negated"],
        ),
        ("We/PRP/2/nsubj call/VBP/0/ROOT Bo/NNP/2/dobj king/NN/2/oprd", ["bo predicate king asserted"]),
        (
            "rats=rat/NNS/0/ROOT that/WDT/3/nsubj are=be/VBP/1/relcl big/JJ/3/acomp",
            ["rat predicate big asserted"],
        ),
        ("Bo/NNP/0/root ,/./3/punct mayor/NN/1/appos", ["bo apposition mayor asserted"]),
        ("Bo/NNP/3/poss 's/POS/1/case dog/NN/0/ROOT", ["bo possession dog asserted"]),
        (
            "man/NN/0/ROOT whose/WP$/3/poss dog/NN/4/nsubj barks=bark/VBZ/1/relcl",
            ["man possession dog asserted"],
        ),
    ],
)
def test_description_rows(parse, expected, write_file, tmp_path):
    polyad.index(write_file(conllu(parse)), tmp_path / "store")
    shard = Corpus.open(tmp_path / "store").shards[0]
    lemmas = shard.read("terms")["lemma"].gather(shard.read("tokens")["term"])
    assert [
        f"{lemmas[noun]} {DescriptionType(link).name} {lemmas[word]} {Status(status).name}".lower()
        for noun, word, _, link, status in shard.read("descriptions").rows()
    ] == expected


def test_stored_trees_match_query_trees(sample_corpus, tmp_path):
    polyad.index(sample_corpus, tmp_path / "store")
    forest = build_forest(Corpus.open(tmp_path / "store").shards[0])
    expected = [
        [role for role, _ in sentence.tree.walk()] for sentence in polyad.sentences(sample_corpus)[:50]
    ]
    actual = [[role for role, _ in forest.build_tree(index).walk()] for index in range(50)]
    assert actual == expected


def test_events_per_verb_limit(write_file, caplog):
    def make_conllu(subject_count):
        nouns = [f"a/NN/{subject_count + 1}/nsubj", *["b/NN/1/conj"] * (subject_count - 1)]
        return conllu(" ".join([*nouns, "ran/VBD/0/root", *[f"sat/VBD/{subject_count + 1}/conj"] * 299]))

    assert len(polyad.events(write_file(make_conllu(1_000)))) == 300_000
    assert "Left out" not in caplog.text
    assert len(polyad.events(write_file(make_conllu(1_001)))) == 0
    assert "Left out: 300 verbs" in caplog.text


def test_migration_derives_status_from_parses(tmp_path):
    old_store = shutil.copytree(Path(__file__).parents[2] / "formats/store-1", tmp_path / "old")
    original_files = {path: path.read_bytes() for path in old_store.rglob("*.*")}
    polyad.index(old_store, tmp_path / "new")
    assert {path: path.read_bytes() for path in old_store.rglob("*.*")} == original_files
    old_events, new_events = (
        pl.read_parquet(store / "shard-00000/events.parquet") for store in (old_store, tmp_path / "new")
    )
    assert new_events.select("verb", "subject", "object").equals(
        old_events.select("verb", "subject", "object")
    )
    assert (new_events["status"] == Status.NEGATED.value).to_list() == old_events["negated"].to_list()
    assert (new_events["subject"] != NONE).any()
