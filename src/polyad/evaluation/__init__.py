"""Benchmarks of human judgements, and the statistics for scoring models on them."""
