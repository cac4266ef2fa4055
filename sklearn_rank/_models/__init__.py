"""The estimators: the shared base class and training loop, then a file a model."""
