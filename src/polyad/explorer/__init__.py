"""The explorer: a local web application for scoring stimuli, studying corpora and querying phrases."""
