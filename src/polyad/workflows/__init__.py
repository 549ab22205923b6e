"""Workflows that span several packages: stimulus scoring, corpus studies, reproduction and explorer views."""
