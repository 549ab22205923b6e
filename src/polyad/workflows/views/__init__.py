"""View models for the explorer's pages, independent of Flask."""
