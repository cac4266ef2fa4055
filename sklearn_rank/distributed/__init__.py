"""Fitting, lists and metrics on a Dask cluster. This needs the extra ``sklearn-rank[dask]``.

Rows lie on the workers, and vectors on the client, which runs the same solvers as on one machine. Each part of the rows
can be computed again from its source, and each step from the client's vectors, so a worker may be lost at any time.
"""

from .._data.files import require_extra

require_extra("dask", "sklearn_rank.distributed", "dask", "distributed", "pyarrow")

from ._evaluate import evaluate  # noqa: E402
from ._fit import attach, fit, gather  # noqa: E402
from ._recommend import recommend  # noqa: E402

__all__ = ["attach", "evaluate", "fit", "gather", "recommend"]
