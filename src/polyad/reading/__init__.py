"""Convert every input to a tree of roles: `parser` parses text, `roles` resolves it, `inputs` builds forests."""
