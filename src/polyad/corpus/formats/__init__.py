"""Readers that convert parsed files of each format to integer columns."""
