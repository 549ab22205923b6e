"""The lexical function model of the fried recipes."""
