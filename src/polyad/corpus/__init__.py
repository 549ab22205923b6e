"""Conversion of raw text and parsed files to tokens, events and modifier pairs."""
