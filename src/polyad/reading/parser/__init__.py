"""The bundled English tokenizer, tagger and dependency parser. It requires only NumPy."""
