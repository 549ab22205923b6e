"""Conversion of CorefUD's zero mentions, such as dropped subjects, from empty nodes to tokens.

Events refer to tokens, so a participant that is only an empty node could not be linked to its entity.
"""

import re

_EMPTY_MENTION = re.compile(rb"\n\d+\.\d+\t[^\n]*[\t|]Entity=\(")
_SENTENCE_BREAK = re.compile(rb"(\n[ \t\r]*\n)")
_ID, _FORM, _LEMMA, _UPOS, _HEAD, _DEPREL, _DEPS, _MISC = 0, 1, 2, 3, 6, 7, 8, 9
_CORE_RELATIONS = {b"nsubj", b"obj", b"iobj"}
_ZERO_FORM = "∅".encode()


def insert_zero_mentions(data: bytes) -> bytes:
    """Return the CoNLL-U `data` with a token for each zero mention of a core argument. Line numbers are kept."""
    if not _EMPTY_MENTION.search(b"\n" + data):
        return data
    sentences = _SENTENCE_BREAK.split(data)
    return b"".join(
        _convert_sentence(text) if _EMPTY_MENTION.search(b"\n" + text) else text for text in sentences
    )


def _convert_sentence(sentence: bytes) -> bytes:
    lines = [line.split(b"\t") for line in sentence.split(b"\n")]
    rows = [cells for cells in lines if cells[_ID][:1].isdigit()]
    tokens = [cells for cells in rows if cells[_ID].isdigit()]
    token_ids = {cells[_ID] for cells in tokens}
    has_valid_ids = all(cells[_ID] == b"%d" % index for index, cells in enumerate(tokens, 1))
    if not has_valid_ids or any(len(cells) != _MISC + 1 for cells in rows):
        return sentence  # the scanner reports the error
    if any(cells[_HEAD] not in token_ids and cells[_HEAD] != b"0" for cells in tokens):
        return sentence
    filled_roles = {(cells[_HEAD], cells[_DEPREL].partition(b":")[0]) for cells in tokens}
    new_ids = {b"0": b"0"}
    for cells in rows:
        if b"." in cells[_ID] and b"Entity=(" in cells[_MISC]:
            head, _, relation = cells[_DEPS].partition(b"|")[0].partition(b":")
            role = head, relation.partition(b":")[0]
            if head not in token_ids or role[1] not in _CORE_RELATIONS or role in filled_roles:
                continue
            filled_roles.add(role)
            cells[_FORM] = _ZERO_FORM if cells[_FORM] == b"_" else cells[_FORM]
            cells[_LEMMA] = cells[_FORM] if cells[_LEMMA][:1] in b"_#" else cells[_LEMMA]  # as in "#PersPron"
            cells[_UPOS] = b"PRON" if cells[_UPOS] == b"_" else cells[_UPOS]
            cells[_HEAD], cells[_DEPREL] = head, relation
        elif not cells[_ID].isdigit():
            continue
        new_ids[cells[_ID]] = b"%d" % len(new_ids)
    for cells in rows:
        if cells[_ID] in new_ids:
            cells[_HEAD] = new_ids[cells[_HEAD]]
        cells[_ID] = b"-".join(new_ids.get(part, part) for part in cells[_ID].split(b"-"))
    return b"\n".join(map(b"\t".join, lines))
