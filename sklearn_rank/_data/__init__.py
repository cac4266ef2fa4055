"""Reads and checks what users pass in. Past this package, ids are dense codes and signs are -1, 0 or 1."""
