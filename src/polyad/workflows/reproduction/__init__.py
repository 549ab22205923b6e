"""Reproduction of the papers that Polyad implements, with its scores beside the published ones."""
