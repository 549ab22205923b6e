"""The exceptions for invalid user input. All derive from `PolyadError`."""


class PolyadError(Exception):
    """Invalid user input. The message gives the cause, the location and the remedy."""


class InputError(PolyadError):
    """An input file or array is unreadable or malformed."""


class OutputError(PolyadError):
    """A result cannot be written to the requested path."""


class SettingsError(PolyadError):
    """A recipe, scheme or option is invalid."""


class TrainingError(PolyadError):
    """The corpus and settings do not give a usable model."""


class ModelError(PolyadError):
    """A model directory is missing, damaged or of a newer format."""


class PhraseError(PolyadError):
    """A phrase cannot be parsed."""


class UnknownWordError(PhraseError):
    """A phrase contains a word that is not in the model's lexicon."""


class UnsupportedError(PolyadError):
    """The model does not support the requested operation."""


class WorkerError(PolyadError):
    """A worker process or a cluster was lost, or cannot run the task."""


def format_install_command(extra: str) -> str:
    """Return the command that installs `extra` from the clone, since "polyad" on a package index may not be ours."""
    return f'pip install ".[{extra}]" (in your clone of Polyad)'
