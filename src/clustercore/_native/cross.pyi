import numpy as np
from numpy.typing import NDArray

from clustercore._matrix import Matrix
from clustercore._native.team import Team

def distances(points: Matrix, n_first: int, metric: int, team: Team) -> NDArray[np.float64]: ...
def sum_distances(
    points: Matrix,
    queries: NDArray[np.int32],
    query_starts: NDArray[np.int64],
    member_starts: NDArray[np.int64],
    metric: int,
    team: Team,
) -> NDArray[np.float64]: ...
def squares_to_centroids(
    points: Matrix, centroids: NDArray[np.float64], team: Team
) -> NDArray[np.float64]: ...
def unit_rows(points: Matrix, metric: int, team: Team) -> NDArray[np.float64]: ...
