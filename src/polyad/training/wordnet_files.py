"""Reading a wordnet: Princeton's database files, or the Global WordNet Association's XML for any language."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from xopen import xopen

from polyad.errors import InputError

_POS_BY_LETTER = {"n": "noun", "v": "verb", "a": "adjective", "s": "adjective", "r": "adverb"}
_FILE_SUFFIXES = {"noun": "noun", "verb": "verb", "adjective": "adj", "adverb": "adv"}
# The relations that training uses, with their pointer symbols in Princeton's files and their names in XML.
_RELATIONS = {
    "broader": ("@", "@i", "hypernym", "instance_hypernym"),
    "narrower": ("~", "hyponym"),
    "similar": ("&", "$", "^", "similar", "also"),
    "derived": ("+", "\\", "=", "derivation", "pertainym", "attribute"),
    "opposite": ("!", "antonym", "anto_gradable", "anto_simple", "anto_converse"),
}
_RELATION_BY_NAME = {name: relation for relation, names in _RELATIONS.items() for name in names}
_Edges = list[tuple[int, int]]  # (source, target) synset ids
_log = logging.getLogger(__name__)


@dataclass
class Wordnet:
    """The parts of a wordnet that training uses. A synset, a set of synonyms, has an integer id from 0."""

    # For each (lemma, kind), its synsets, the most frequent sense first.
    senses: dict[tuple[str, str], list[int]] = field(default_factory=dict)
    definitions: dict[int, str] = field(default_factory=dict)
    examples: dict[int, str] = field(default_factory=dict)
    relations: dict[str, _Edges] = field(default_factory=lambda: {name: [] for name in _RELATIONS})
    synset_ids: dict[str, int] = field(default_factory=dict)  # by the synset's name in the files

    def intern_synset(self, name: str) -> int:
        return self.synset_ids.setdefault(name, len(self.synset_ids))

    def add_senses(self, lemma: str, pos: str, synsets: list[str]) -> None:
        synset_ids = self.senses.setdefault((_normalize_lemma(lemma), pos), [])
        new_ids = map(self.intern_synset, synsets)
        synset_ids += [synset_id for synset_id in dict.fromkeys(new_ids) if synset_id not in synset_ids]

    def add_relation(self, name: str, source: str, target: str) -> None:
        if name in _RELATION_BY_NAME:
            edge = self.intern_synset(source), self.intern_synset(target)
            self.relations[_RELATION_BY_NAME[name]].append(edge)


def _normalize_lemma(lemma: str) -> str:
    return lemma.lower().replace("_", " ")


def read_wordnet(path: Path) -> Wordnet:
    """Read a directory of files such as data.noun and index.noun, or a WN-LMF file, which may be compressed.

    Of several lexicons in a file, the first is read, or the one that `path` names as FILE#ID.
    """
    lexicon_id = None
    if "#" in path.name and not path.exists():
        name, _, lexicon_id = path.name.rpartition("#")
        path = path.parent / name
    try:
        if (path / "dict").is_dir():  # as in Princeton's download
            path = path / "dict"
        wordnet = _read_database(path) if path.is_dir() else _read_xml(path, lexicon_id)
    except (OSError, EOFError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise InputError(
            f"{path} is not a wordnet ({error}). Name a directory with data.noun and index.noun, or a WN-LMF file."
        ) from error
    if not wordnet.senses:
        raise InputError(f"The wordnet {path} has no nouns, verbs, adjectives or adverbs.")
    return wordnet


def _read_database(directory: Path) -> Wordnet:
    def read_lines(name: str) -> list[str]:
        text = (directory / name).read_text(encoding="utf-8")
        return [line for line in text.splitlines() if line and not line.startswith(" ")]  # skip the license

    wordnet = Wordnet()
    for pos, suffix in _FILE_SUFFIXES.items():
        for line in read_lines(f"data.{suffix}"):
            record, _, gloss = line.partition("|")
            # offset, file, type, word count in hex, (word, id)..., pointer count, (symbol, offset, type, ends)...
            offset, _, _, word_count, *rest = record.split()
            pointer_count, *pointers = rest[2 * int(word_count, 16) :]
            for index in range(0, 4 * int(pointer_count), 4):
                symbol, target, letter = pointers[index : index + 3]
                wordnet.add_relation(symbol, pos + offset, _POS_BY_LETTER[letter] + target)
            synset_id = wordnet.intern_synset(pos + offset)
            wordnet.definitions[synset_id], _, wordnet.examples[synset_id] = gloss.partition('"')
        for line in read_lines(f"index.{suffix}"):
            lemma, _, count, *rest = line.split()  # the line ends in the offsets of `count` synsets
            wordnet.add_senses(lemma, pos, [pos + offset for offset in rest[-int(count) :]])
    return wordnet


def _read_xml(path: Path, lexicon_id: str | None) -> Wordnet:
    wordnet = Wordnet()
    lemma_by_entry: dict[
        str, tuple[str, str]
    ] = {}  # (written form, part of speech letter) by the id of an entry
    synset_by_sense: dict[str, str] = {}  # by the id of a sense
    # Entries that differ only in case share a lemma, so their senses are sorted together, by `n`.
    ranked_synsets: dict[tuple[str, str], list[tuple[tuple[float, bool], str]]] = defaultdict(list)
    # These name a sense that may come later in the file, so they are resolved at the end.
    sense_relations: dict[str, list[tuple[str, str]]] = defaultdict(list)
    sense_examples: dict[str, list[str]] = defaultdict(list)
    for element in _iter_lexicon_elements(path, lexicon_id):
        if element.tag.endswith("Synset"):
            _add_synset(wordnet, element)
            continue
        if (lemma := element.find("Lemma")) is not None:
            lemma_by_entry[element.get("id", "")] = lemma.attrib["writtenForm"], lemma.attrib["partOfSpeech"]
        form, letter = lemma_by_entry.get(element.get("id", ""), ("", ""))
        for sense in element.findall("Sense") + element.findall("ExternalSense"):
            sense_relations[sense.attrib["id"]] += _list_relations(sense, "SenseRelation")
            sense_examples[sense.attrib["id"]] += _list_texts(sense, "Example")
            if sense.tag == "Sense":
                synset = synset_by_sense[sense.attrib["id"]] = sense.attrib["synset"]
                rank = int(sense.get("n") or 0) or math.inf, form != form.lower()
                if pos := _POS_BY_LETTER.get(letter):
                    ranked_synsets[_normalize_lemma(form), pos].append((rank, synset))
    for (form, pos), synsets in ranked_synsets.items():
        wordnet.add_senses(form, pos, [synset for _, synset in sorted(synsets, key=lambda item: item[0])])
    for sense_id, synset in synset_by_sense.items():
        _append_texts(wordnet.examples, wordnet.intern_synset(synset), sense_examples[sense_id])
        for relation, target in sense_relations[sense_id]:
            if target in synset_by_sense:
                wordnet.add_relation(relation, synset, synset_by_sense[target])
    return wordnet


def _iter_lexicon_elements(path: Path, lexicon_id: str | None) -> Iterator[ElementTree.Element]:
    """Yield the entries and synsets of the lexicon `lexicon_id`, by default the first, and of its extensions."""
    selected_ids = set() if lexicon_id is None else {lexicon_id}
    all_ids: list[str] = []
    with xopen(path, "rb") as file:
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            if event == "start":
                if element.tag in ("Lexicon", "LexiconExtension"):
                    all_ids.append(element.get("id", ""))
                    selected_ids = selected_ids or {all_ids[0]}
            elif element.tag == "Extends" and (element.get("ref") or element.get("id")) in selected_ids:
                selected_ids.add(all_ids[-1])
            elif element.tag.removeprefix("External") in ("LexicalEntry", "Synset"):
                if all_ids[-1] in selected_ids:
                    yield element
                element.clear()
    if lexicon_id is not None and lexicon_id not in all_ids:
        raise InputError(f"The wordnet {path} has no lexicon {lexicon_id!r}, only: {', '.join(all_ids)}.")
    if lexicon_id is None and (other_ids := [name for name in all_ids if name not in selected_ids]):
        message = "Only the lexicon %r of %s is read, and not: %s. To read another, name it as in %s#%s."
        _log.warning(message, all_ids[0], path, ", ".join(other_ids), path.name, other_ids[0])


def _add_synset(wordnet: Wordnet, element: ElementTree.Element) -> None:
    name = element.attrib["id"]
    for texts, tag in ((wordnet.definitions, "Definition"), (wordnet.examples, "Example")):
        _append_texts(texts, wordnet.intern_synset(name), _list_texts(element, tag))
    for relation, target in _list_relations(element, "SynsetRelation"):
        wordnet.add_relation(relation, name, target)


def _append_texts(texts: dict[int, str], synset_id: int, new_texts: list[str]) -> None:
    texts[synset_id] = " ".join(filter(None, [texts.get(synset_id), *new_texts]))


def _list_texts(element: ElementTree.Element, tag: str) -> list[str]:
    return [child.text or "" for child in element.findall(tag)]


def _list_relations(element: ElementTree.Element, tag: str) -> list[tuple[str, str]]:
    return [(child.attrib["relType"], child.attrib["target"]) for child in element.findall(tag)]
