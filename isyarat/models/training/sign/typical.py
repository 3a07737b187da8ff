"""The typical poses that a model folder keeps in place of its training data."""

import numpy as np
from sklearn.cluster import KMeans

from isyarat.models.sign.features import CLASSES, Floats, normalise
from isyarat.models.training.sign.augment import standardise
from isyarat.models.training.sign.data import Hands
from isyarat.models.training.sign.fit import balance

_POSES = 24
_ROWS_A_POSE = 5


def typical_poses(hands: Hands) -> dict[str, Floats]:
    """The means of each class's clusters, the most typical first. Adapting rehearses them, in place of the data."""
    points, weights, poses = standardise(hands.points), balance(hands), {}
    for label in np.unique(hands.labels):
        rows = np.flatnonzero(hands.labels == label)
        flat = points[rows].reshape(-1, 63)
        count = max(1, min(_POSES, len(np.unique(flat, axis=0)) // (2 * _ROWS_A_POSE)))
        clusters = KMeans(count, n_init=1, random_state=0).fit(flat, sample_weight=weights[rows])
        sizes = np.bincount(clusters.labels_, minlength=count)
        means = clusters.cluster_centers_[sizes >= min(_ROWS_A_POSE, sizes.max())]
        distances = np.linalg.norm(means[:, None] - flat, axis=2) @ weights[rows]
        # A flat hand lies near every other, but is no model for a chart.
        distances += 100 * (means[:, 2::3].std(axis=1) < 0.1)
        poses[CLASSES[label]] = normalise(means[np.argsort(distances)].reshape(-1, 21, 3))
    return poses
