"""The role resolver: from a dependency parse to events and to trees of content words."""
