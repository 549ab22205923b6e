"""Convert strings, Phrases and parsed sentences to forests of a model's word ids."""
