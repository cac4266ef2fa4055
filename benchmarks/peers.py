"""The other libraries, each through its own public calls, by default at 64 factors and one thread."""

from contextlib import redirect_stdout
from io import StringIO

import cornac
import implicit.cpu.als
import implicit.cpu.bpr
import implicit.cpu.lmf
import irspack
import lightfm
import rusket
from scipy import sparse

FACTORS = 64


def implicit_bpr(matrix, epochs):
    # implicit adds a column for the bias.
    model = implicit.cpu.bpr.BayesianPersonalizedRanking(FACTORS - 1, iterations=epochs, num_threads=1, random_state=0)
    model.fit(matrix, show_progress=False)
    return model


def implicit_als(matrix, confidence, penalty, factors=128, epochs=15, threads=1):
    """Its factors. By default it gets as many as `SignedALS` has."""
    model = implicit.cpu.als.AlternatingLeastSquares(
        factors, penalty, confidence, iterations=epochs, num_threads=threads, random_state=0
    )
    model.fit(matrix, show_progress=False)
    return model.user_factors, model.item_factors


def irspack_ease(matrix, penalty):
    """Its scores."""
    return (matrix @ irspack.DenseSLIMRecommender(matrix, penalty).learn().W).astype("float32")


def implicit_logistic(matrix, epochs):
    model = implicit.cpu.lmf.LogisticMatrixFactorization(FACTORS - 2, iterations=epochs, num_threads=1, random_state=0)
    model.fit(matrix, show_progress=False)
    return model


def rusket_bpr(matrix, epochs):
    return rusket.BPR(FACTORS, learning_rate=0.01, regularization=0.005, iterations=epochs).fit(matrix)


def cornac_rows(rows):
    return cornac.data.Dataset.from_uir(rows.tolist())


def cornac_bpr(dataset, epochs):
    return cornac.models.BPR(k=FACTORS, max_iter=epochs, seed=0).fit(dataset)  # a seed means one thread


def lightfm_model(matrix, epochs, loss="bpr", **features):
    model = lightfm.LightFM(FACTORS, loss=loss, user_alpha=1e-4, item_alpha=1e-4, random_state=0)
    return model.fit(matrix, epochs=epochs, num_threads=1, **features)


def with_ids(design):
    return sparse.hstack([sparse.identity(design.shape[0]), design], format="csr", dtype="float32")


def irspack_als(matrix, epochs, threads=1):
    with redirect_stdout(StringIO()):  # its progress bar has no switch
        return irspack.IALSRecommender(
            matrix, FACTORS, alpha0=0.5, reg=0.005, train_epochs=epochs, n_threads=threads
        ).learn()
