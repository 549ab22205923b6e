"""Multiword modals, negative words that do not negate, and implicit subjects. The parses are model-written."""

import pytest
from parses import conllu

import polyad
from polyad.corpus.shard import build_forest
from polyad.corpus.store import Corpus

# Each parse, and its events separated by semicolons.
CASES = {
    "In/IN/6/prep no/DT/3/det case/NN/1/pobj did=do/VBD/6/aux Bo/NNP/6/nsubj pay/VB/0/root": "bo pay - negated",
    "In/IN/5/prep no/DT/3/det time/NN/1/pobj Bo/NNP/5/nsubj paid=pay/VBD/0/root": "bo pay - asserted",
    "No/DT/4/quantmod less/JJR/4/amod than/IN/4/quantmod six/DT/5/nummod men=man/NNS/6/nsubj fell=fall/VBD/0/root": "man fall - asserted",
    "Not/RB/3/neg a/DT/3/quantmod few/JJ/4/nummod men=man/NNS/5/nsubj fell=fall/VBD/0/root": "man fall - asserted",
    "No/DT/2/det one/NN/5/nsubj except/IN/2/prep Bo/NNP/3/pobj paid=pay/VBD/0/root": "bo pay - asserted",
    "Nobody/NN/2/nsubj drank=drink/VBD/0/root tea/NN/2/dobj but/CC/3/cc Bo/NNP/3/conj": "bo drink tea asserted",
    "Bo/NNP/2/nsubj had=have/VBD/0/root no/DT/4/det tea/NN/2/dobj but/CC/4/cc some/DT/7/det milk/NN/4/conj": "bo have tea negated; bo have milk asserted",
    "Bo/NNP/2/nsubj did=do/VBD/0/root nothing/NN/2/dobj but/CC/3/prep sleep/VB/3/advcl": "bo sleep - asserted",
    "Bo/NNP/3/nsubj could/MD/3/aux smell/VB/0/root smoke/NN/3/dobj": "bo smell smoke asserted",
    "Bo/NNP/4/nsubj could/MD/4/aux have/VB/4/aux smelled=smell/VBN/0/root smoke/NN/4/dobj": "bo smell smoke hypothetical",
    "Bo/NNP/4/nsubj could/MD/4/aux not/RB/4/neg help/VB/0/root crying=cry/VBG/4/xcomp": "bo cry - asserted",
    "Bo/NNP/4/nsubj could/MD/4/aux not/RB/4/neg help/VB/0/root but/CC/4/cc cry/VB/4/conj": "bo cry - asserted",
    "Bo/NNP/4/nsubj could/MD/4/aux not/RB/4/neg help/VB/0/root Al/NNP/4/dobj": "bo help al negated",
    "Bo/NNP/4/nsubj did=do/VBD/4/aux not/RB/4/neg leave/VB/0/root without/IN/4/prep paying=pay/VBG/5/pcomp": "bo leave - asserted; bo pay - asserted",
    "Bo/NNP/2/nsubj left=leave/VBD/0/root without/IN/2/prep paying=pay/VBG/3/pcomp": "bo leave - asserted; bo pay - negated",
    "Bo/NNP/4/nsubj had=have/VBD/4/aux hardly/RB/4/advmod left=leave/VBN/0/root when/RB/7/advmod Al/NNP/7/nsubj came=come/VBD/4/advcl": "bo leave - asserted; al come - asserted",
    "We/PRP/2/nsubj got=get/VBD/0/root ta=to/TO/4/aux go/VB/2/xcomp": "we go - hypothetical",
    "We/PRP/3/nsubj have/VBP/3/aux got=get/VBN/0/root to/TO/5/aux go/VB/3/xcomp": "we go - hypothetical",
    "We/PRP/2/nsubj got=get/VBD/0/root to/TO/4/aux go/VB/2/xcomp": "we get - asserted; we go - asserted",
    "We/PRP/4/nsubj had=have/VBD/4/aux better=well/RBR/4/advmod go/VB/0/root": "we go - hypothetical",
    "We/PRP/2/nsubj used=use/VBD/0/root to/TO/4/aux swim/VB/2/xcomp": "we swim - asserted",
    "We/PRP/4/nsubj would/MD/4/aux often/RB/4/advmod swim/VB/0/root": "we swim - asserted",
    "We/PRP/4/nsubj would/MD/4/aux gladly/RB/4/advmod swim/VB/0/root": "we swim - hypothetical",
    "Bo/NNP/6/nsubj ,/./1/punct they/PRP/4/nsubj allege/VBP/1/relcl ,/./1/punct lied=lie/VBD/0/root": "they allege - asserted; bo lie - reported",
    "After/IN/5/prep landing=land/VBG/1/pcomp Bo/NNP/5/nsubjpass was=be/VBD/5/auxpass met=meet/VBN/0/root by/IN/5/agent Al/NNP/6/pobj": "bo land - asserted; al meet bo asserted",
    "Were=be/VBD/7/advcl rain/NN/1/nsubj to/TO/4/aux fall/VB/1/ccomp crops=crop/NNS/7/nsubj would/MD/7/aux grow/VB/0/root": "rain fall - hypothetical; crop grow - hypothetical",
    "Bo/NNP/2/nsubj lit=light/VBD/0/root lamps=lamp/NNS/2/dobj to/TO/5/aux read/VB/2/advcl": "bo light lamp asserted; bo read - hypothetical",
    "Bo/NNP/2/nsubj had=have/VBD/0/root plans=plan/NNS/2/dobj to/TO/5/aux move/VB/3/acl": "bo have plan asserted; bo move - hypothetical",
    "Bo/NNP/2/nsubj rose=rise/VBD/0/root ,/./2/punct then/RB/5/advmod left=leave/VBD/2/dep": "bo rise - asserted; bo leave - asserted",
    "Bo/NNP/5/nsubj not/RB/5/neg without/IN/5/prep pain/NN/3/pobj rose=rise/VBD/0/root": "bo rise - asserted",
    "Bo/NNP/2/nsubj was=be/VBD/0/root wrong/JJ/2/acomp to/TO/5/aux sell/VB/3/xcomp it/PRP/5/dobj": "bo sell it asserted",
    "Bo/NNP/2/nsubj sent=send/VBD/0/root Al/NNP/2/dobj to/TO/5/aux fish/VB/2/advcl": "bo send al asserted; al fish - hypothetical",
    "Bo/NNP/2/nsubj ran=run/VBD/0/root in/IN/2/prep order/NN/3/pobj to/TO/6/aux win/VB/4/acl": "bo run - asserted; bo win - hypothetical",
    "Bo/NNP/2/nsubj tried=try/VBD/0/root to/TO/4/aux run/VB/2/xcomp and/CC/4/cc fell=fall/VBD/4/conj": "bo try - asserted; bo run - hypothetical; bo fall - asserted",
    "Bo/NNP/2/nsubj waited=wait/VBD/0/root hours=hour/NNS/2/dobj": "bo wait - asserted",
    "dogs=dog/NNS/0/root that/WDT/5/nsubj Bo/NNP/4/nsubj said=say/VBD/1/relcl bit=bite/VBD/4/ccomp Al/NNP/5/dobj": "bo say - asserted; dog bite al reported",
    "Otto/PROPN/2/sb ließ=lassen/VERB+VVFIN/0/root Eva/PROPN/5/oa Brot/NOUN/5/oa kaufen/VERB+VVINF/2/oc": "otto lassen eva asserted; eva kaufen brot asserted",
    "Otto/PROPN/2/sb ließ=lassen/VERB+VVFIN/0/root Brot/NOUN/4/oa kaufen/VERB+VVINF/2/oc": "otto lassen - asserted; - kaufen brot asserted",
    "Otto/PROPN/2/sb hörte=hören/VERB+VVFIN/0/root Eva/PROPN/4/oa singen/VERB+VVINF/2/oc": "otto hören eva asserted; eva singen - asserted",
}


@pytest.mark.parametrize(
    "parse", CASES, ids=lambda parse: " ".join(word.split("/")[0] for word in parse.split())
)
def test_event_roles_and_status(parse, write_file):
    events = polyad.events(write_file(conllu(parse))).select("subject", "verb", "object", "status")
    assert "; ".join(map(" ".join, events.fill_null("-").rows())) == CASES[parse]


def test_interjection_only_text_has_tree(write_file, tmp_path):
    interjections = "1\tAh\tah\tINTJ\tUH\t_\t2\tintj\t_\t_\n2\tfine\tfine\tINTJ\tUH\t_\t0\troot\t_\t_\n\n"
    polyad.index(write_file(interjections + conllu("the/DT/0/root")), tmp_path / "store", workers=1)
    forest = build_forest(Corpus.open(tmp_path / "store").shards[0])
    assert (forest.positions.tolist(), forest.starts.tolist()) == ([1], [0, 1, 1])
