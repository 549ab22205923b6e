"""Recipes, and the cached stages that turn a corpus into a model."""
