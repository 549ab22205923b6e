"""Model-written parses for tests, in a short notation."""

POS = {"N": "NOUN", "V": "VERB", "J": "ADJ", "R": "ADV", "D": "DET", "I": "ADP", "C": "CCONJ", "M": "AUX", "T": "PART", "P": "PRON", "W": "PRON", ".": "PUNCT"}  # fmt: skip


def conllu(*sentences):
    """Each token is form[=lemma]/tag/head/relation, with a Penn tag, or a UPOS tag and then no other."""
    blocks = []
    for sentence in sentences:
        lines = []
        for number, token in enumerate(sentence.split(), 1):
            word, tag, head, relation = token.split("/")
            form, _, lemma = word.partition("=")
            tag, _, penn = tag.partition("+")
            if tag in ("NOUN", "VERB", "AUX", "DET", "PRON", "ADP", "PUNCT", "PROPN", "SCONJ", "PART", "ADJ"):
                pos, tag = tag, penn or "_"
            else:
                pos = (
                    "PROPN" if tag == "NNP" else "AUX" if relation.startswith(("aux", "cop")) else POS[tag[0]]
                )
            lines.append(
                f"{number}\t{form}\t{lemma or form.lower()}\t{pos}\t{tag}\t_\t{head}\t{relation}\t_\t_\n"
            )
        blocks.append("".join(lines) + "\n")
    return "".join(blocks)


def clause(subject, verb, object_):
    return f"{subject}/NN/2/nsubj {verb}/VBD/0/root {object_}/NN/2/obj"
