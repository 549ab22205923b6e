"""Reader for TEI editions: `reader` finds the documents, `text` their edited text, `header` their metadata."""
