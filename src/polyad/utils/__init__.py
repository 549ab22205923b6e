"""Domain-independent utilities: parallelism, file I/O, tables and JIT compilation."""
