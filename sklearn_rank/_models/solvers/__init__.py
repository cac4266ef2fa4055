"""The optimisers behind the factor models. Each runs kernels over a grid of blocks, one epoch at a time."""
