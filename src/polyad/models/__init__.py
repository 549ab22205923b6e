"""`Model`, the compositions behind it, and its serialization."""
