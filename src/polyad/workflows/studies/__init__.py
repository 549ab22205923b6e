"""Corpus studies of events: profiles, contrasts, narratives and sense shift."""
