"""The `vectors` training method, for compositions that need only a vector for each word."""
