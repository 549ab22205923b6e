"""Search a corpus for events by the words in their semantic roles."""

from polyad.search.query import search

__all__ = ["search"]
