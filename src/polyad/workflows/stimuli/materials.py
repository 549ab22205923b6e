"""An experiment's materials: a table with its stimuli detected and parsed once, for use by all measures."""

from dataclasses import dataclass
from itertools import chain

from polyad.errors import InputError
from polyad.models.model import Model
from polyad.workflows.stimuli.column_detection import TableLayout, detect_layout
from polyad.workflows.stimuli.named_columns import NamedColumns
from polyad.workflows.stimuli.role_norms import spread_arguments
from polyad.workflows.stimuli.rows import Rows
from polyad.workflows.stimuli.stimulus_parsing import Stimuli, parse_stimuli


@dataclass(frozen=True)
class Materials:
    """`versions` maps each version's column suffix ("_1", "_2", or "" for a single version) to its stimuli."""

    model: Model
    rows: Rows
    layout: TableLayout
    versions: dict[str, Stimuli]

    @classmethod
    def from_rows(cls, rows: Rows, model: Model, named_columns: NamedColumns) -> "Materials":
        try:
            layout = detect_layout(rows, named_columns)
        except InputError as error:
            if rows.header_location is None:
                raise
            raise InputError(f"{rows.header_location}: {error}") from error
        versions = {}
        for version_number, version in enumerate(layout.versions, 1):
            suffix = f"_{version_number}" if len(layout.versions) > 1 else ""
            source = spread_arguments(rows, version) if "argument" in version else (rows, version)
            versions[suffix] = parse_stimuli(*source, model)
        return cls(model, rows, layout, versions)

    @property
    def headers(self) -> list[dict[str, str]]:
        """The header of each part of each version."""
        return [
            {part: self._join_headers(columns) for part, columns in version.items()}
            for version in self.layout.versions
        ]

    @property
    def version_names(self) -> list[str]:
        """The headers specific to each version or, if those are not unique, the version numbers."""
        versions = [list(dict.fromkeys(chain(*version.values()))) for version in self.layout.versions]
        shared = set(versions[0]).intersection(*versions)
        specific_columns = [[column for column in columns if column not in shared] for columns in versions]
        names = list(map(self._join_headers, specific_columns))
        is_unique = all(names) and len(set(names)) == len(names)
        return names if is_unique else [str(index + 1) for index in range(len(names))]

    def _join_headers(self, columns: list[int]) -> str:
        return " + ".join(map(self.rows.format_column_label, columns))
