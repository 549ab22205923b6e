"""Flask blueprints. Each view converts a request to a library call and passes the result to a template."""
