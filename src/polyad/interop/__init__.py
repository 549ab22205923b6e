"""Export formats and adapters for other libraries."""
