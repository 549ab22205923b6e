"""Data structures for phrases, English morphology, and Combinatory Categorial Grammar (CCG). No text parsing."""
