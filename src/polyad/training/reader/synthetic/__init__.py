"""Synthetic sentences with known trees, in constructions that experiments use and parsers get wrong.

The grammar is a chain of subclasses: `BaseGenerator`, `NounPhraseGenerator`, `ClauseGenerator` and
`SentenceGenerator`. A method builds one construction as a tree of `Word`s, with Penn tags and spaCy's English
labels. Its constants are probabilities and relative weights, set by judgement and not estimated from a corpus.
"""
