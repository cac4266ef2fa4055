def instruction_sets() -> list[str]:
    """From the narrowest to the widest."""
