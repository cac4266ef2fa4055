from .bprmf import BPRMF


class MapBPR(BPRMF):
    """`BPRMF`, and a linear map from features to its factors, which serves the ids that have no history.

    Ids with history get exactly the scores that `BPRMF` gives them without features. The map is a ridge
    regression. Parameters and attributes are those of `BPRMF`; `feature_alpha` has no effect.

    References
    ----------
    Gantner et al., "Learning Attribute-to-Feature Mappings for Cold-Start Recommendations", ICDM 2010, as a
    baseline in Guo et al., "Personalized ranking with pairwise Factorization Machines", Neurocomputing 2016.
    """

    _shrinks_to_features = False
