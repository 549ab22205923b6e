"""A faster implementation of spaCy's pipelines, with the same output.

`parser.annotate` replaces `nlp.pipe`. It runs the token encoder (`network`), the dependency parser (`transitions`),
and the attribute ruler and lemmatizer (`rules`) from the pipeline's own weights and tables.
"""
