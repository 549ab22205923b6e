"""The status and the participants of each event. The sentences are model-written."""

import pytest
from parses import conllu

import polyad

ENGLISH = {
    "Rats=rat/NNS/2/nsubj ate=eat/VBD/8/ccomp the/DT/4/det grain/NN/2/dobj ;/./8/punct the/DT/7/det farmers=farmer/NNS/8/nsubj were=be/VBD/0/ROOT poor/JJ/8/acomp ././8/punct": [
        "rat eat grain asserted"
    ],
    "The/DT/2/det crew/NN/3/nsubj managed=manage/VBD/0/ROOT to/TO/5/aux save/VB/3/xcomp the/DT/7/det ship/NN/5/dobj ././3/punct": [
        "crew manage - asserted",
        "crew save ship asserted",
    ],
    "The/DT/2/det crew/NN/5/nsubj did=do/VBD/5/aux not/RB/5/neg manage/VB/0/ROOT to/TO/7/aux save/VB/5/xcomp the/DT/9/det ship/NN/7/dobj ././5/punct": [
        "crew manage - negated",
        "crew save ship negated",
    ],
    "The/DT/2/det crew/NN/4/nsubj may/MD/4/aux manage/VB/0/ROOT to/TO/6/aux save/VB/4/xcomp the/DT/8/det ship/NN/6/dobj ././4/punct": [
        "crew manage - hypothetical",
        "crew save ship hypothetical",
    ],
    "The/DT/2/det bank/NN/3/nsubj refused=refuse/VBD/0/ROOT to/TO/5/aux pay/VB/3/xcomp the/DT/7/det clerks=clerk/NNS/5/dobj ././3/punct": [
        "bank refuse - asserted",
        "bank pay clerk negated",
    ],
    "The/DT/2/det bank/NN/5/nsubj did=do/VBD/5/aux not/RB/5/neg refuse/VB/0/ROOT to/TO/7/aux pay/VB/5/xcomp the/DT/9/det clerks=clerk/NNS/7/dobj ././5/punct": [
        "bank refuse - negated",
        "bank pay clerk hypothetical",
    ],
    "Nobody/NN/2/nsubj failed=fail/VBD/0/ROOT to/TO/4/aux notice/VB/2/xcomp the/DT/6/det smell/NN/4/dobj ././2/punct": [
        "nobody fail - negated",
        "nobody notice smell asserted",
    ],
    "The/DT/2/det boy/NN/3/nsubj tried=try/VBD/0/ROOT to/TO/5/aux catch/VB/3/xcomp the/DT/7/det bus/NN/5/dobj ././3/punct": [
        "boy try - asserted",
        "boy catch bus hypothetical",
    ],
    "She/PRP/2/nsubj hoped=hope/VBD/0/ROOT that/IN/5/mark he/PRP/5/nsubj found=find/VBD/2/ccomp the/DT/7/det key/NN/5/dobj ././2/punct": [
        "she hope - asserted",
        "he find key hypothetical",
    ],
    "She/PRP/2/nsubj said=say/VBD/0/ROOT that/IN/5/mark he/PRP/5/nsubj found=find/VBD/2/ccomp the/DT/7/det key/NN/5/dobj ././2/punct": [
        "she say - asserted",
        "he find key reported",
    ],
    "She/PRP/4/nsubj did=do/VBD/4/aux not/RB/4/neg know/VB/0/ROOT that/IN/7/mark he/PRP/7/nsubj found=find/VBD/4/ccomp the/DT/9/det key/NN/7/dobj ././4/punct": [
        "she know - negated",
        "he find key asserted",
    ],
    "She/PRP/2/nsubj was=be/VBD/0/ROOT able/JJ/2/acomp to/TO/5/aux open/VB/3/xcomp the/DT/7/det door/NN/5/dobj ././2/punct": [
        "she open door asserted"
    ],
    "She/PRP/2/nsubj is=be/VBZ/0/ROOT able/JJ/2/acomp to/TO/5/aux open/VB/3/xcomp the/DT/7/det door/NN/5/dobj ././2/punct": [
        "she open door hypothetical"
    ],
    "The/DT/2/det storm/NN/3/nsubj prevented=prevent/VBD/0/ROOT the/DT/5/det ship/NN/3/dobj from/IN/3/prep leaving=leave/VBG/6/pcomp the/DT/9/det port/NN/7/dobj ././3/punct": [
        "storm prevent ship asserted",
        "ship leave port negated",
    ],
    "They/PRP/2/nsubj accused=accuse/VBD/0/ROOT the/DT/4/det clerk/NN/2/dobj of/IN/2/prep stealing=steal/VBG/5/pcomp money/NN/6/dobj ././2/punct": [
        "they accuse clerk asserted",
        "clerk steal money reported",
    ],
    "Had=have/VBD/4/aux the/DT/3/det mayor/NN/4/nsubj read/VB/11/advcl the/DT/6/det letter/NN/4/dobj ,/./11/punct he/PRP/11/nsubj would/MD/11/aux have/VB/11/aux resigned=resign/VBN/0/ROOT ././11/punct": [
        "mayor read letter hypothetical",
        "he resign - hypothetical",
    ],
    "If/IN/6/mark the/DT/3/det mayor/NN/6/nsubj had=have/VBD/6/aux not/RB/6/neg read/VBN/11/advcl the/DT/8/det letter/NN/6/dobj ,/./11/punct he/PRP/11/nsubj resigned=resign/VBD/0/ROOT ././11/punct": [
        "mayor read letter hypothetical",
        "he resign - hypothetical",
    ],
    "Drivers=driver/NNS/4/nsubj must/MD/4/aux not/RB/4/neg use/VB/0/ROOT phones=phone/NNS/4/dobj ././4/punct": [
        "driver use phone hypothetical"
    ],
    "Drivers=driver/NNS/4/nsubj could/MD/4/aux not/RB/4/neg use/VB/0/ROOT phones=phone/NNS/4/dobj ././4/punct": [
        "driver use phone negated"
    ],
    "We/PRP/2/nsubj have/VBP/0/ROOT to/TO/4/aux sell/VB/2/xcomp the/DT/6/det farm/NN/4/dobj ././2/punct": [
        "we sell farm hypothetical"
    ],
    "Scarcely/RB/3/advmod anyone/NN/3/nsubj heard=hear/VBD/0/ROOT the/DT/5/det bell/NN/3/dobj ././3/punct": [
        "anyone hear bell negated"
    ],
    "Few/JJ/2/amod people/NNS/3/nsubj heard=hear/VBD/0/ROOT the/DT/5/det bell/NN/3/dobj ././3/punct": [
        "people hear bell negated"
    ],
    "A/DT/3/det few/JJ/3/amod people/NNS/4/nsubj heard=hear/VBD/0/ROOT the/DT/6/det bell/NN/4/dobj ././4/punct": [
        "people hear bell asserted"
    ],
    "After/IN/8/prep locking=lock/VBG/1/pcomp the/DT/4/det gate/NN/2/dobj ,/./8/punct the/DT/7/det guards=guard/NNS/8/nsubj slept=sleep/VBD/0/ROOT ././8/punct": [
        "guard lock gate asserted",
        "guard sleep - asserted",
    ],
    '"/./9/punct Open/VB/9/advcl the/DT/4/det gate/NN/2/dobj ,/./2/punct Ann/NNP/2/npadvmod ,/./2/punct "/./9/punct shouted=shout/VBD/0/ROOT Bo/NNP/9/nsubj ././9/punct': [
        "ann open gate hypothetical",
        "bo shout - asserted",
    ],
    '"/./3/punct Who/WP/3/nsubj broke=break/VBD/8/ccomp the/DT/5/det vase/NN/3/dobj ?/./3/punct "/./8/punct asked=ask/VBD/0/ROOT the/DT/10/det butler/NN/8/dobj ././8/punct': [
        "who break vase hypothetical",
        "butler ask - asserted",
    ],
    "Thousands=thousand/NNS/4/nsubj of/IN/1/prep workers=worker/NNS/2/pobj joined=join/VBD/0/ROOT the/DT/6/det strike/NN/4/dobj ././4/punct": [
        "worker join strike asserted"
    ],
    "None/NN/5/nsubj of/IN/1/prep the/DT/4/det workers=worker/NNS/2/pobj joined=join/VBD/0/ROOT the/DT/7/det strike/NN/5/dobj ././5/punct": [
        "worker join strike negated"
    ],
    "The/DT/2/det number/NN/5/nsubj of/IN/2/prep workers=worker/NNS/3/pobj rose=rise/VBD/0/ROOT ././5/punct": [
        "number rise - asserted"
    ],
    "It/PRP/2/nsubj is=be/VBZ/0/ROOT important/JJ/2/acomp to/TO/5/aux feed/VB/2/xcomp the/DT/7/det cattle/NNS/5/dobj ././2/punct": [
        "- feed cattle hypothetical"
    ],
    "It/PRP/3/nsubjpass is=be/VBZ/3/auxpass said=say/VBN/0/ROOT that/IN/6/mark he/PRP/6/nsubj sold=sell/VBD/3/ccomp the/DT/8/det farm/NN/6/dobj ././3/punct": [
        "he sell farm reported"
    ],
    "They/PRP/2/nsubj washed=wash/VBD/0/ROOT and/CC/2/cc dried=dry/VBD/2/conj the/DT/6/det plates=plate/NNS/4/dobj ././2/punct": [
        "they wash plate asserted",
        "they dry plate asserted",
    ],
    "They/PRP/2/nsubj smiled=smile/VBD/0/ROOT and/CC/2/cc dried=dry/VBD/2/conj the/DT/6/det plates=plate/NNS/4/dobj ././2/punct": [
        "they smile - asserted",
        "they dry plate asserted",
    ],
    "It/PRP/2/nsubj was=be/VBD/0/ROOT the/DT/4/det cook/NN/2/attr who/WP/6/nsubj broke=break/VBD/4/relcl the/DT/8/det vase/NN/6/dobj ././2/punct": [
        "cook break vase asserted"
    ],
    # Under UD's labels
    "Rats=rat/NNS/2/nsubj ate=eat/VBD/0/root grain/NN/2/obj ,/./6/punct Bo/NNP/6/nsubj said=say/VBD/2/parataxis": [
        "rat eat grain reported",
        "bo say - asserted",
    ],
    "It/PRP/3/expl is=be/VBZ/3/cop vital/JJ/0/root to/TO/5/mark feed/VB/3/csubj cattle/NNS/5/obj": [
        "- feed cattle hypothetical"
    ],
    "Dozens=dozen/NNS/4/nsubj of/IN/3/case men=man/NNS/1/nmod left=leave/VBD/0/root": [
        "man leave - asserted"
    ],
    "We/PRP/2/nsubj washed=wash/VBD/0/root and/CC/4/cc dried=dry/VBD/2/conj cups=cup/NNS/2/obj": [
        "we wash cup asserted",
        "we dry cup asserted",
    ],
}
OTHER_LANGUAGES = {
    "Anna/PROPN/2/sb lachte=lachen/VERB+VVFIN/0/ROOT ,=--/PUNCT/2/punct Otto/PROPN/5/sb schwieg=schweigen/VERB+VVFIN/2/oc": [
        "anna lachen - asserted",
        "otto schweigen - asserted",
    ],
    "Anna/PROPN/2/sb liest=lesen/VERB+VVFIN/0/ROOT Briefe=brief/NOUN/2/oa ?=--/PUNCT/2/punct": [
        "anna lesen brief hypothetical"
    ],
    "Anna/PROPN/2/sb wird=werden/AUX+VAFIN/0/ROOT Brot/NOUN/4/oa kaufen/VERB+VVINF/2/oc": [
        "anna kaufen brot hypothetical"
    ],
    "Brot/NOUN/2/sb wird=werden/AUX+VAFIN/0/ROOT gekauft=kaufen/VERB+VVPP/2/oc": ["- kaufen brot asserted"],
    "Anna/PROPN/2/sb weigert=weigern/VERB+VVFIN/0/ROOT sich/PRON+PRF/2/oa Brot/NOUN/6/oa zu/PART/6/pm kaufen/VERB+VVINF/2/oc": [
        "anna weigern sich asserted",
        "anna kaufen brot negated",
    ],
    "Anna/PROPN/2/nsubj macht=machen/VERB/0/root Türen=tür/NOUN/2/obj auf/ADP/2/compound:prt": [
        "anna aufmachen tür asserted"
    ],
    "Jean/PROPN/3/nsubj ne/PART/3/advmod boit=boire/VERB/0/root que/PART/5/advmod thé/NOUN/3/obj": [
        "jean boire thé asserted"
    ],
    "Jean/PROPN/3/nsubj ne/PART/3/advmod boit=boire/VERB/0/root pas/PART/3/advmod thé/NOUN/3/obj": [
        "jean boire thé negated"
    ],
    "Pan/NOUN/3/nsubj fue=ser/AUX/3/aux comprado=comprar/VERB+VBN/0/root por/ADP/5/case Ana/PROPN/3/obj": [
        "ana comprar pan asserted"
    ],
    "鱼/NOUN/4/nsubjpass 被/PART+LB/4/auxpass 猫/NOUN/4/nsubj 吃/VERB/0/ROOT": ["猫 吃 鱼 asserted"],
    "猫/NOUN/4/nsubj 把/PART+BA/4/aux:ba 鱼/NOUN/4/dep 吃/VERB/0/ROOT": ["猫 吃 鱼 asserted"],
}
CASES = ENGLISH | OTHER_LANGUAGES


def format_events(events):
    rows = events.select("subject", "verb", "object", "status").fill_null("-").rows()
    return list(map(" ".join, rows))


def get_sentence_text(parse):
    return " ".join(token.split("/")[0].split("=")[0] for token in parse.split())


@pytest.mark.parametrize("parse", CASES, ids=get_sentence_text)
def test_event_participants_and_status(parse, write_file):
    events = polyad.events(write_file(conllu(parse)))
    assert format_events(events) == CASES[parse]
    assert events["factual"].to_list() == (events["status"] == "asserted").to_list()


def test_scheme_file_sets_implications(write_file):
    corpus = write_file(conllu("Bo/NNP/2/nsubj wangled=wangle/VBD/0/root to/TO/4/mark win/VB/2/xcomp"))
    scheme = write_file('extends = "ud"\nwith_infinitive.entailed = ["wangle"]', "custom.toml")
    assert polyad.events(corpus)["status"][1] == "hypothetical"
    assert polyad.events(corpus, scheme=scheme)["status"][1] == "asserted"
