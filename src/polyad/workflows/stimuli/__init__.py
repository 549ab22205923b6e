"""Scoring a table of stimuli, comparing its conditions, and selecting matched lists from it.

A file (`input_files`) or a data frame becomes `rows`. `column_detection` finds the stimulus columns,
`stimulus_parsing` parses them, and `scoring` adds the `measures`.
"""
