import pytest

from polyad.grammar import morphology
from polyad.grammar.morphology import Inflection, lemmatize

LEMMAS = {
    "NNS": """taxes tax  leaves leaf  lives life  bases base  buses bus  movies movie  heroes hero  mice mouse
        women woman  crises crisis  species species  data data  clothes clothes  Boxes box  zorbies zorby""",
    "NNP": "Leeds Leeds  Wales Wales  NASA NASA",
    "NNPS": "Indians Indian  Frenchmen Frenchman  MPs MP",
    "NN": "Building building  ﬁre fire  bus bus",
    "VBZ": "leaves leave  goes go  has have  ’s be  dies die  tries try",
    "VBD": """found find  saw see  lay lie  put put  hoped hope  hopped hop  stared stare  starred star  added add
        agreed agree  visited visit  re-elected re-elect  blorfed blorf  glarbized glarbize""",
    "VBG": "singing sing  dying die  travelling travel  being be",
    "VBP": "found found  saw saw  bit bite  are be",
    "JJR": "better good  bigger big  nicer nice  happier happy",
    "PRP": "Him he  i I  them they",
    "RB": "N’T not",
    "MD": "wo will  ca can",
}


@pytest.mark.parametrize("tag", LEMMAS)
def test_lemmatize_by_tag(tag):
    words = LEMMAS[tag].split()
    assert [lemmatize(form, tag) for form in words[::2]] == words[1::2]


@pytest.mark.parametrize(
    ("lemma", "pos", "inflection", "form"),
    [
        ("city", "noun", Inflection.PLURAL, "cities"),
        ("bus", "noun", Inflection.PLURAL, "buses"),
        ("watch", "verb", Inflection.THIRD_PERSON, "watches"),
        ("hope", "verb", Inflection.PAST, "hoped"),
        ("carry", "verb", Inflection.PAST, "carried"),
        ("see", "verb", Inflection.GERUND, "seeing"),
    ],
)
def test_regular_inflection_round_trip(lemma, pos, inflection, form):
    assert morphology.inflect(lemma, inflection) == form
    assert morphology.detect_inflection(form, lemma, pos) is inflection
    assert lemma in morphology.list_candidate_lemmas(form, pos)


def test_inflect_prefers_attested_forms():
    assert morphology.inflect("stop", Inflection.PAST, ["stops", "stopped"]) == "stopped"
    assert morphology.inflect("sing", Inflection.PAST, ["sung", "sang"]) == "sang"


def test_candidates_exclude_misleading_stems():
    assert morphology.list_candidate_lemmas("stared", "verb") == ["stare"]
    assert morphology.list_regular_plurals("leave") == []
    assert morphology.list_regular_plurals("base") == ["bases"]
