"""Thematic-fit norms, in which each row has a verb, one argument and the name of that argument's role."""

import re
from dataclasses import replace

from polyad.utils.column_headers import STIMULUS_FIELDS
from polyad.utils.table_reader import normalize_header
from polyad.workflows.stimuli.rows import Rows

# PropBank and dependency labels. ARG2 is omitted, since its role depends on the verb.
_LABELS_BY_ROLE = {
    "subject": ["arg0", "a0", "nsubj", "sbj", "ag"],
    "object": ["arg1", "a1", "dobj", "pat"],
    "recipient": ["iobj", "dative"],
    "instrument": ["inst"],
    "location": ["argmloc", "amloc"],
}
_ROLE_BY_LABEL = {
    label: role for role, labels in _LABELS_BY_ROLE.items() for label in [*STIMULUS_FIELDS[role], *labels]
}
_POS_SUFFIX = re.compile(r"(?<=\w\w)-[nv]$")  # as in arrest-v and cop-n


def match_role(label: str) -> str | None:
    """Return the role that `label` names, such as "subject" for "Agent" or "ARG0", or None."""
    return _ROLE_BY_LABEL.get(normalize_header(label))


def spread_arguments(rows: Rows, version: dict[str, list[int]]) -> tuple[Rows, dict[str, list[int]]]:
    """Return `rows` and `version` with a column per role, and with the argument as the target.

    A row without an argument, or with an unknown role, gets an error.
    """
    verbs, arguments = (
        [_POS_SUFFIX.sub("", cell.strip()) for cell in rows.get_column(version[part][0])]
        for part in ("verb", "argument")
    )
    labels = rows.get_column(version["role"][0])
    roles = list(map(match_role, labels))
    cells_by_part = {"verb": verbs, "target": arguments}
    for part in filter(set(roles).__contains__, _LABELS_BY_ROLE):
        cells_by_part[part] = [
            cell if role == part else "" for cell, role in zip(arguments, roles, strict=True)
        ]

    errors = {row: "The argument is empty." for row, cell in enumerate(arguments) if not cell}
    choices = "agent, patient, recipient, instrument or location"
    errors |= {
        row: f"The role must be {choices}, got {labels[row]!r}." for row, role in enumerate(roles) if not role
    }
    columns = list(cells_by_part.values())
    spread_rows = replace(
        rows, header=list(cells_by_part), get_column=columns.__getitem__, errors={**errors, **rows.errors}
    )
    spread_version = {part: [column] for column, part in enumerate(cells_by_part)}
    return spread_rows, spread_version | {"argument": spread_version["target"]}
