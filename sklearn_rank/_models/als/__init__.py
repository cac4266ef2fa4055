"""The two halves of `SignedALS`, how they are tuned, and how they take in new rows."""
