"""Reading WN-LMF. The lexicons are model-written."""

from pathlib import Path

import pytest

from polyad.errors import InputError
from polyad.training.wordnet_files import read_wordnet

RESOURCE = """<LexicalResource><Lexicon id="en" language="en">
<LexicalEntry id="a"><Lemma writtenForm="March" partOfSpeech="n"/><Sense id="a1" synset="month" n="2"/></LexicalEntry>
<LexicalEntry id="b"><Lemma writtenForm="march" partOfSpeech="n"/>
  <Sense id="b1" synset="music" n="3"/><Sense id="b2" synset="walk" n="1"><Example>a long march</Example></Sense>
</LexicalEntry>
<Synset id="walk"><Example>they walked</Example><SynsetRelation relType="anto_simple" target="halt"/></Synset>
</Lexicon><Lexicon id="de" language="de">
<LexicalEntry id="c"><Lemma writtenForm="March" partOfSpeech="n"/><Sense id="c1" synset="river"/></LexicalEntry>
</Lexicon><LexiconExtension id="more" language="en"><Extends ref="en"/>
<ExternalLexicalEntry id="b"><Sense id="b3" synset="border"/></ExternalLexicalEntry>
<ExternalSynset id="walk"><Example>on foot</Example></ExternalSynset>
</LexiconExtension></LexicalResource>"""


def test_first_lexicon_and_extension_are_read(write_file, caplog):
    wordnet = read_wordnet(write_file(RESOURCE, "all.xml"))
    ids = wordnet.synset_ids
    assert wordnet.senses == {("march", "noun"): [ids[name] for name in ("walk", "month", "music", "border")]}
    assert wordnet.examples[ids["walk"]] == "they walked on foot a long march"
    assert wordnet.relations["opposite"] == [(ids["walk"], ids["halt"])]
    assert "all.xml#de" in caplog.text


def test_fragment_selects_lexicon(write_file):
    path = write_file(RESOURCE, "all.xml")
    assert list(read_wordnet(Path(f"{path}#de")).synset_ids) == ["river"]
    with pytest.raises(InputError, match="no lexicon 'fr', only: en, de, more"):
        read_wordnet(Path(f"{path}#fr"))
