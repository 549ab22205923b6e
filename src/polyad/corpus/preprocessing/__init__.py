"""Conversion of raw text to CoNLL-U: `documents` reads it, `paragraphs` splits it, and `parsing` parses it."""
