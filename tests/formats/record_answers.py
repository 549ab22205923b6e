"""Write the fixtures that are missing, and record the answers that are missing.

Run it with the Polyad of commit a8e2c7d, from the repository root:

    mkdir RELEASE && git archive a8e2c7d src | tar -x -C RELEASE
    PYTHONPATH=RELEASE/src:tests python -m formats.record_answers

It never changes an existing fixture or answer. The fixtures of a later format need that format's release, and
its value of RELEASE_CHECKSUM. All text in the fixtures is model-written.
"""

import json
import os
import re
import tempfile
import zlib
from pathlib import Path

import numpy as np
from formats.perturbations import copy_fixture, read_manifest, write_manifest
from formats.queries import (
    ABSOLUTE_TOLERANCE,
    ANSWERS_DIRECTORY,
    FORMATS_DIRECTORY,
    MODEL_QUERIES,
    STORE_QUERIES,
    WILDCARD,
    convert_to_json,
    find_difference,
    list_fixtures,
    read_answers,
    read_parses,
)
from safetensors.numpy import load_file, save_file

import polyad

RELEASE_COMMIT = "a8e2c7d"
RELEASE_CHECKSUM = 1598689143  # CRC-32 of the package's Python files
NOISE_SCALE = 2e-6  # relative; several times the rounding error of float32
NOISY_COPY_COUNT = 12

VECTOR_SETTINGS = {"window.contexts": 48}
LEXICAL_SETTINGS = {"phrases.least_noun_count": 5, "fit.backoff_below": 10}
# Fixture name: (recipe, settings).
MODEL_RECIPES = {
    "model-2-additive": ("additive", VECTOR_SETTINGS),
    "model-2-multiplicative": ("multiplicative", VECTOR_SETTINGS),
    "model-2-kronecker": ("kronecker", VECTOR_SETTINGS),
    "model-2-verb-only": ("verb-only", VECTOR_SETTINGS),
    "model-2-relational": ("relational", {"nmf.factors": 4}),
    "model-2-verb-factors": ("van-de-cruys", {"nmf.factors": 4, "nmf.verb_factors": 3, "nmf.updates": 3}),
    "model-2-fried-count": ("fried-count", LEXICAL_SETTINGS | {"count.dimensions": 6, "fit.rank": 2}),
    "model-2-fried-predict": (
        "fried-predict",
        LEXICAL_SETTINGS | {"skipgram.dimensions": 5, "skipgram.subsample": 0.01, "fit.rank": "full"},
    ),
    # From 128 dimensions, embeddings are stored with 4 bits for each value.
    "model-2-default-wordnet": (
        "default",
        {
            "meanings.dimensions": 128,
            "meanings.subsample": 0.01,
            "selection.dimensions": 8,
            "frames.count": 8,
            "frames.dimensions": 8,
            "senses.most_unseeded": 2,
            # The recipe's values are below the lower bound of 10 / vocabulary size, where they have no effect.
            "weights.frequent": 0.2,
            "weights.long_frequent": 0.6,
        },
    ),
}
# Synset id: (part of speech, lemmas, definition, id of the antonym synset).
SYNSETS = {
    "execute": ("v", "run execute invoke", "a user starts a command or a program", None),
    "race": ("v", "run finish win", "an athlete moves in a race or a marathon", None),
    "cook": ("v", "cook prepare serve", "a chef makes a meal", None),
    "feed": ("v", "serve feed", "a farmer gives food to a horse", None),
    "dog": ("n", "dog hound", "a loyal animal in a yard", None),
    "canine": ("n", "dog wolf fox", "a wild animal in a forest", None),
    "hot": ("a", "hot", "of soup from the kitchen", "cold"),
    "cold": ("a", "cold", "of pasta that is not fresh", "hot"),
    "old": ("a", "old", "of a tired man", "young"),
    "young": ("a", "young", "of a fast runner", "old"),
}


def compute_package_checksum():
    paths = sorted(Path(polyad.__file__).parent.rglob("*.py"), key=Path.as_posix)
    return zlib.crc32(b"".join(path.read_bytes() for path in paths))


def write_wordnet(path):
    entries, synsets = {}, []
    for synset_id, (pos, lemmas, definition, antonym) in SYNSETS.items():
        for lemma in lemmas.split():
            entries.setdefault((lemma, pos), []).append(
                f'<Sense id="{lemma}.{synset_id}" synset="{synset_id}"/>'
            )
        relation = f'<SynsetRelation relType="antonym" target="{antonym}"/>' if antonym else ""
        synsets.append(f'<Synset id="{synset_id}"><Definition>{definition}</Definition>{relation}</Synset>')
    elements = [
        f'<LexicalEntry><Lemma writtenForm="{lemma}" partOfSpeech="{pos}"/>{"".join(senses)}</LexicalEntry>'
        for (lemma, pos), senses in entries.items()
    ]
    path.write_text(f"<LexicalResource><Lexicon>{''.join(elements + synsets)}</Lexicon></LexicalResource>")


def write_annotated_corpus(path):
    """Write three documents with metadata and sentence ids. Every third sentence has a `text` comment."""
    headers = {
        0: "# newdoc id = diary\n# meta::year = 1905\n# meta::author = Ames\n",
        6: "# newdoc id = letter\n# meta::year = 1950\n",
        11: "# newdoc id = report\n# meta::year = 1912\n# meta::author = Birch\n# meta::genre = news\n",
    }
    blocks = []
    for index, (name, block) in enumerate(read_parses("corpus_sentences.txt").items()):
        forms = [line.split("\t")[1] for line in block.splitlines() if line]
        text = f"# text = “{' '.join(forms)}”\n" if index % 3 == 2 else ""
        blocks.append(f"{headers.get(index, '')}# sent_id = {name}\n{text}{block}")
    path.write_text("".join(blocks), encoding="utf-8")


def write_missing_fixtures(work_directory):
    from polyad.workflows.sample import write_sample  # its module in RELEASE_COMMIT

    corpus, wordnet = work_directory / "corpus.conllu", work_directory / "wordnet.xml"
    write_sample(corpus, 1_500)
    with corpus.open("a", encoding="utf-8") as file:
        file.write("".join(read_parses("corpus_sentences.txt").values()) * 12)
    write_wordnet(wordnet)
    for name, (recipe, settings) in MODEL_RECIPES.items():
        if not (path := FORMATS_DIRECTORY / name).exists():
            options = {"wordnet": wordnet} if recipe == "default" else {}
            polyad.train(corpus, recipe, settings=settings, workers=1, **options).save(path)
    if not (path := FORMATS_DIRECTORY / "store-2-annotated").exists():
        write_annotated_corpus(work_directory / "annotated.conllu")
        polyad.index(work_directory / "annotated.conllu", path, workers=1)


def load_noisy_model(fixture_name, seed, work_directory):
    """Load the fixture with relative noise of NOISE_SCALE in its float32 arrays."""
    directory = copy_fixture(fixture_name, work_directory / f"{fixture_name}-{seed}")
    generator = np.random.default_rng(seed)
    arrays = {name: array.copy() for name, array in load_file(directory / "weights.safetensors").items()}
    for array in arrays.values():
        if array.dtype == np.float32:
            array *= generator.normal(1, NOISE_SCALE, array.shape)
    save_file(arrays, directory / "weights.safetensors")
    write_manifest(directory / "model.json", read_manifest(directory / "model.json"))
    return polyad.load(directory)


def mask_unstable_values(answer, noisy_answers):
    """Put WILDCARD for each value that differs in `noisy_answers`, and for labels such as "(the kind of event)"."""
    if isinstance(answer, dict | list):
        if any(type(other) is not type(answer) or len(other) != len(answer) for other in noisy_answers):
            return WILDCARD
        keys = list(answer) if isinstance(answer, dict) else range(len(answer))
        masked = {
            key: mask_unstable_values(answer[key], [other[key] for other in noisy_answers]) for key in keys
        }
        return masked if isinstance(answer, dict) else list(masked.values())
    is_label = isinstance(answer, str) and re.fullmatch(r"\(.*\)", answer)
    return WILDCARD if is_label or any(find_difference(other, answer) for other in noisy_answers) else answer


def mask_ties(answer):
    """Put WILDCARD for the tied words of a ranking, and for the rows of `explain` that have a share of 0."""
    if isinstance(answer, dict):
        return (
            WILDCARD if answer.get("share") == 0 else {key: mask_ties(item) for key, item in answer.items()}
        )
    if not isinstance(answer, list):
        return answer
    if not all(isinstance(item, list) and list(map(type, item)) == [str, float] for item in answer):
        return list(map(mask_ties, answer))
    scores = np.array([score for _, score in answer])
    is_tied = (np.abs(scores[:, None] - scores) < ABSOLUTE_TOLERANCE).sum(axis=1) > 1
    is_tied[-1:] = True  # the last word may tie with the first one that is not listed
    return [[WILDCARD if tied else word, score] for (word, score), tied in zip(answer, is_tied, strict=True)]


def record_fixture(fixture_name, queries, target, noisy_targets=()):
    path = ANSWERS_DIRECTORY / f"{fixture_name}.json"
    answers = read_answers(fixture_name) if path.exists() else {}
    for name, query in queries.items():
        if name in answers:
            continue
        try:
            answer = convert_to_json(query(target))
        except polyad.PolyadError as error:
            print(f"{fixture_name} does not support {name!r}: {error}")
            continue
        if isinstance(answer, list) and all(item is None for item in answer):
            continue
        noisy_answers = [convert_to_json(query(each)) for each in noisy_targets]
        answers[name] = mask_unstable_values(mask_ties(answer), noisy_answers)
    lines = [
        f"{json.dumps(name)}: {json.dumps(answers[name], separators=(',', ':'))}"
        for name in queries
        if name in answers
    ]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8", newline="\n")


def main():
    if (checksum := compute_package_checksum()) != RELEASE_CHECKSUM:
        raise SystemExit(
            f"polyad must be commit {RELEASE_COMMIT} (checksum {RELEASE_CHECKSUM}), got checksum {checksum}."
        )
    ANSWERS_DIRECTORY.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as directory:
        work_directory = Path(directory)
        os.environ["POLYAD_CACHE"] = str(work_directory / "cache")
        write_missing_fixtures(work_directory)
        for name in list_fixtures("model"):
            noisy_models = [load_noisy_model(name, seed, work_directory) for seed in range(NOISY_COPY_COUNT)]
            record_fixture(name, MODEL_QUERIES, polyad.load(FORMATS_DIRECTORY / name), noisy_models)
        for name in list_fixtures("store"):
            record_fixture(name, STORE_QUERIES, FORMATS_DIRECTORY / name)


if __name__ == "__main__":
    main()
