"""The registry of compositions and their stored keys. A model directory names an entry, never code to import."""

import inspect
from collections.abc import Mapping
from dataclasses import Field, fields
from pkgutil import resolve_name
from typing import Any

from polyad.errors import ModelError, SettingsError
from polyad.models.composition import Composition

ENTRY_POINT_GROUP = "polyad.compositions"
# These three tables define the file format: a name or a key in them never changes.
# The class of each built-in composition, and the keys of its options and arrays. Fingerprints hash them in this order.
_BUILT_IN = {
    "default": (
        "polyad.models.default.composition:Default",
        """sizes mix is_multilinear stand_ins meaning_codes meaning_scales frequencies namings intransitivity
        opposites marks patterns relatives sense_starts sense_codes sense_scales sense_shares sense_synonyms
        frame_axes frame_keys frame_normalisers frame_shares frame_meanings selection_codes selection_scales
        selection_meanings priors samples word_samples""",
    ),
    "latent": (
        "polyad.models.latent.composition:Latent",
        "nouns core mixtures starts subjects objects weights lengths",
    ),
    "lexical": (
        "polyad.models.lexical.composition:Lexical",
        "sentence_width nouns adjectives adjective_ranks adjective_backoffs verbs verb_ranks verb_backoffs",
    ),
    "pointwise": ("polyad.models.pointwise.composition:Pointwise", "operation nouns verbs adjectives"),
}
# The dataclass field for each (composition, stored key) whose field has another name.
_RENAMED_FIELDS = {("lexical", "sentence_width"): "sentence_dimension"}
# Names in older formats: the current name, and the function that upgrades the options.
_LEGACY = {"selectional": ("default", "polyad.models.default.format_1:upgrade_options")}

_registered_classes: dict[str, type[Composition]] = {}


def register_composition(name: str, composition_class: type[Composition]) -> None:
    """Register a composition from outside the package, so that recipes and saved models can name it.

    The registration lasts for this process. For the command line and for other processes, declare the class as an
    entry point in the group `polyad.compositions` instead.

    Args:
        name: the value of `composition` in a recipe and in a saved model. Registering it again replaces the class.
        composition_class: a dataclass that subclasses `polyad.models.composition.Composition`. Its field names are
            the keys in a saved model.

    Returns:
        None.

    Raises:
        SettingsError: if `name` is empty or built in, or `composition_class` is not such a class.

    Example:
        register_composition("dilation", Dilation)
    """
    if not isinstance(name, str) or not name:
        raise SettingsError(f"name must be a non-empty string, got {name!r}.")
    if name in _BUILT_IN or name in _LEGACY:
        raise SettingsError(f"The composition name {name!r} is built in. Choose another name.")
    is_subclass = isinstance(composition_class, type) and issubclass(composition_class, Composition)
    if not is_subclass or inspect.isabstract(composition_class):
        raise SettingsError(
            f"{composition_class!r} must be a subclass of Composition that defines `space` and `compose`."
        )
    if inspect.get_annotations(composition_class) and "__dataclass_fields__" not in vars(composition_class):
        raise SettingsError(f"Decorate {composition_class.__name__} with @dataclass(frozen=True, eq=False).")
    _registered_classes[name] = composition_class


def get_composition_class(name: str) -> type[Composition]:
    """Return the built-in or registered class called `name`, or else load the entry point of that name."""
    if name in _BUILT_IN:
        composition_class: type[Composition] = resolve_name(_BUILT_IN[name][0])
        return composition_class
    if name not in _registered_classes:
        class_paths = sorted({path for entry_name, path in _list_entry_points() if entry_name == name})
        if not class_paths:
            raise ModelError(
                f"The composition {name!r} is neither built in nor registered. Install the package that has it in "
                f"the entry-point group {ENTRY_POINT_GROUP}, or call polyad.register_composition({name!r}, "
                "composition_class) first. If it comes from a newer Polyad, upgrade."
            )
        if len(class_paths) > 1:
            raise ModelError(f"The entry point {name!r} is both {' and '.join(class_paths)}. Uninstall one.")
        try:
            register_composition(name, resolve_name(class_paths[0]))
        except Exception as error:  # third-party code can raise anything on import
            raise ModelError(f"Cannot load the entry point {name} = {class_paths[0]}: {error}") from error
    return _registered_classes[name]


def get_composition_name(composition_class: type[Composition]) -> str:
    """Return the name under which `composition_class` is stored."""
    class_path = _get_class_path(composition_class)
    names = [name for name, (path, _) in _BUILT_IN.items() if path == class_path]
    names += [name for name, registered in _registered_classes.items() if registered is composition_class]
    if names := names or [name for name, path in _list_entry_points() if path == class_path]:
        return names[0]
    raise ModelError(
        f"{class_path} is not registered. Call polyad.register_composition(name, class) before saving."
    )


def get_stored_fields(composition_class: type[Composition]) -> dict[str, Field[Any]]:
    """Return the dataclass fields by stored key. The keys of an external composition are its field names."""
    by_name = {field.name: field for field in fields(composition_class) if field.init}
    for name, (class_path, keys) in _BUILT_IN.items():
        if class_path == _get_class_path(composition_class):
            return {key: by_name[_RENAMED_FIELDS.get((name, key), key)] for key in keys.split()}
    return by_name


def build_composition(composition_class: type[Composition], values: Mapping[str, Any]) -> Composition:
    """Construct a composition from `values` by stored key. Raises TypeError for an unknown or missing key."""
    field_names = {key: field.name for key, field in get_stored_fields(composition_class).items()}
    return composition_class(**{field_names.get(key, key): value for key, value in values.items()})


def upgrade_manifest(name: str, options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Convert a composition's stored `name` and `options` to the current format."""
    if name not in _LEGACY:
        return name, options
    current_name, upgrade_path = _LEGACY[name]
    return current_name, resolve_name(upgrade_path)(options)


def _get_class_path(composition_class: type[Composition]) -> str:
    return f"{composition_class.__module__}:{composition_class.__qualname__}"


def _list_entry_points() -> list[tuple[str, str]]:
    """Return (name, class path) pairs without importing them. This scans every installed distribution."""
    from importlib.metadata import entry_points

    entries = entry_points(group=ENTRY_POINT_GROUP)
    return [(entry.name, f"{entry.module}:{entry.attr or ''}") for entry in entries]
