"""Opening a default model that was stored in format 1. It is the multilinear form, with no senses."""

from typing import Any

_UNCHANGED = (
    *("adjective", "modifier", "adverb", "preposition", "complement", "negation"),
    *("fit_subject", "fit_object", "fit_both", "fit_offset", "related", "related_most"),
    *("substitute_fit", "substitute_most", "substitute_topic", "substitute_rarity"),
)


def upgrade_options(options: dict[str, Any]) -> dict[str, Any]:
    """Convert format 1's options to those of `Default`. Its other weights were multiplied into its arrays."""
    old = options["weights"]
    mix = {name: old[name] for name in _UNCHANGED}
    mix |= {f"{role}_role": old["roles"] * old.get(role, 1.0) for role in ("preposition", "negation")}
    mix |= {f"{role}_role": old["roles"] for role in ("subject", "object", "recipient")}
    mix |= {"relative": 0.0, "relative_prediction": 1.0, "order": 1.0, "related_to_event": old["related"]}
    return {"sizes": options["sizes"], "mix": mix, "is_multilinear": True, "stand_ins": []}
