"""A change to any one stored array, option or column changes a recorded answer, except for those listed here."""

from fnmatch import fnmatchcase

import pytest
from formats.perturbations import (
    copy_fixture,
    list_model_parameters,
    list_store_columns,
    perturb_model,
    perturb_store,
)
from formats.queries import MODEL_QUERIES, STORE_QUERIES, iterate_differences, list_fixtures, read_answers

import polyad

# Keys are patterns for "fixture/parameter", and values are the reasons.
EXEMPTIONS = {
    "model-*/lexicon/frames.preposition": "No query reads it.",
    "model-?-[!d]*/lexicon/frames.verb": "Outside the default family, only the parsing of lemma phrases reads it.",
    "model-1-default/options/weights/frequent": "Format 1 has it multiplied into the arrays.",
    "model-1-default/options/weights/frequency": "Format 1 has it multiplied into the arrays.",
    "model-1-default/options/weights/role_share": "Format 1 has it multiplied into the arrays.",
    "model-1-default/options/weights/relative*": "Format 1 has it multiplied into the arrays.",
    "model-2-default/options/mix/frequent": "Below 10 / vocabulary size; model-2-default-wordnet covers it.",
    "model-2-default/options/mix/long_frequent": "It scales `frequent`; model-2-default-wordnet covers it.",
    "model-2-default/options/mix/name_spelling": "The model has no names; model-2-default-wordnet covers it.",
    "model-2-default/options/mix/substitute_synonym": "The model has no wordnet; model-2-default-wordnet covers it.",
    "model-2-kronecker/weights/adjectives": "The array is empty.",
    "store-1/arguments/*": "Derived again on opening.",
    "store-1/events/*": "Derived again on opening.",
    "store-1/pairs/*": "Derived again on opening.",
    "store-1/terms/*": "Derived again on opening.",
    "store-1/tokens/term": "Derived again on opening.",
    "store-1/words/kind": "Derived again on opening.",
    "store-1/relations/role": "Derived again on opening.",
    "store-2*/descriptions/verb": "No recorded query reads it.",
    "store-2*/documents/document": "Fields are assigned to documents by sentences/fields.",
    "store-2*/words/pos": "Queries read words/kind, which is derived from it.",
    "store-2*/relations/label": "Queries read relations/role, except for German titles.",
    "store-2*/words/classes": "Read to build trees, for training and `shift`, which are not recorded.",
    "store-2*/words/with_*": "Read to build trees, for training and `shift`, which are not recorded.",
    "store-*/words/tag": "Affects only the correction of names and of missing lemmas in these stores.",
    "store-*/words/features": "Affects only the correction of names and of missing lemmas in these stores.",
    "store-*/words/count": "Affects only frequency thresholds, which these stores do not cross.",
}
# These options give array sizes, so every other value is invalid.
SIZE_OPTIONS = ("options/sizes/", "options/sentence_width")


def is_exempt(fixture_name, parameter):
    return any(fnmatchcase(f"{fixture_name}/{parameter}", pattern) for pattern in EXEMPTIONS)


@pytest.mark.parametrize("fixture_name", list_fixtures("model"))
def test_model_perturbations_are_detected(fixture_name, tmp_path):
    answers = read_answers(fixture_name)
    undetected = []
    for index, parameter in enumerate(list_model_parameters(fixture_name)):
        if is_exempt(fixture_name, parameter):
            continue
        directory = copy_fixture(fixture_name, tmp_path / str(index))
        perturb_model(directory, parameter)
        if parameter.startswith(SIZE_OPTIONS):
            with pytest.raises(polyad.PolyadError):
                polyad.load(directory)
        elif not any(iterate_differences(polyad.load(directory), MODEL_QUERIES, answers)):
            undetected.append(parameter)
    assert undetected == []


# store-2 has the columns of store-2-annotated, but many of them are constant.
@pytest.mark.parametrize("fixture_name", ["store-1", "store-2-annotated"])
def test_store_perturbations_are_detected(fixture_name, tmp_path):
    answers = read_answers(fixture_name)
    undetected = []
    for index, column in enumerate(list_store_columns(fixture_name)):
        if is_exempt(fixture_name, column):
            continue
        directory = copy_fixture(fixture_name, tmp_path / str(index))
        perturb_store(directory, column)
        if not any(iterate_differences(directory, STORE_QUERIES, answers)):
            undetected.append(column)
    assert undetected == []
