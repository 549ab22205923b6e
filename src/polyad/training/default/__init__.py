"""The stages of the default recipe, which method.py puts together."""
