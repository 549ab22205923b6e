"""Training the lexical function model: `trainer.py` runs the stages."""
