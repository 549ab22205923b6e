"""The parts of the default model, which composition.py puts together."""
