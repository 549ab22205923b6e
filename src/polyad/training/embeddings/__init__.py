"""Word and phrase embeddings: counting, weighting, factorization, skip-gram and vector files."""
