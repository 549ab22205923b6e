"""The default model's scores with each component ablated, and those of its multilinear form, as Markdown tables.

python benchmarks/ablations.py MODEL JUDGEMENTS RAW-C.csv [MODEL-WITHOUT-A-WORDNET]
"""

import sys
from pathlib import Path

from fit_weights import compute_scores, load_raw_c, replace_weights

import polyad
from polyad.evaluation.benchmarks import BENCHMARKS
from polyad.evaluation.files import BenchmarkFiles

ROLES = [f"{role}_role" for role in ("subject", "object", "recipient", "preposition", "negation", "modifier")]
# The weights that are set to 0 to ablate a component.
VECTOR_PARTS = {
    "senses": ["sense", "noun_sense", "marked_sense"],
    "frames": ["frame"],
    "fit": ["fit_subject", "fit_object", "fit_both", "fit_offset"],
    "roles": ROLES,
}
VECTOR_PARTS["all four: a weighted sum"] = [name for names in VECTOR_PARTS.values() for name in names]
PLAUSIBILITY_PARTS = {
    "relatedness": ["related", "related_to_event", "related_conjunct", "alike"],
    "role shares": ["role_share"],
    "order": ["order", "event_order"],
    "the joint term": ["together"],
}
SIMILARITY = (
    "rawc gs11 gs12 ks14 ml10-an ml10-vo hard role-swap relpron stsb sts3k-adversarial simlex999".split()
)
PLAUSIBILITY = "dtfit pep3k eventsrev instruments gibson13 sp10k-dobj".split()


def print_table(models, names, tasks):
    print(f"\n| | {' | '.join(f'`{name}`' for name in names)} |\n|---|{'--:|' * len(names)}")
    for title, model in models.items():
        values = (
            f"{compute_scores(model, name, tasks[name]).overall:.2f}".replace("0.", ".") for name in names
        )
        print(f"| {title} | {' | '.join(values)} |", flush=True)


def main(directory, judgements, raw_c_file, without_wordnet=None):
    model, files = polyad.load(directory), BenchmarkFiles(Path(judgements))
    tasks = {name: BENCHMARKS[name](files) for name in SIMILARITY + PLAUSIBILITY if name != "rawc"}
    tasks["rawc"] = load_raw_c(Path(raw_c_file))
    weights = model.composition.mix

    def build_variants(parts):
        ablated = {f"without {part}": weights | dict.fromkeys(names, 0.0) for part, names in parts.items()}
        return {
            title: replace_weights(model, variant_weights)
            for title, variant_weights in ({"Whole": weights} | ablated).items()
        }

    others = {}
    if without_wordnet:
        no_wordnet_model = polyad.load(without_wordnet)
        others["trained without WordNet"] = replace_weights(
            no_wordnet_model, no_wordnet_model.composition.mix
        )
    for size in (None, 64, 32, 16):
        others[f"`multilinear({size or ''})`"] = model.multilinear(size)
    print_table(build_variants(VECTOR_PARTS) | others, SIMILARITY, tasks)
    print_table(build_variants(PLAUSIBILITY_PARTS), PLAUSIBILITY, tasks)


if __name__ == "__main__":
    main(*sys.argv[1:])
