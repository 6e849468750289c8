"""Features of a variable pair in the constraint graph: hubs, cliques, neighbourhoods and paths."""

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import BoolArray, FloatArray, IntArray
from acquest.compiled import compile_kernel
from acquest.problem.variables import Vocabulary

type LinkMatrix = NDArray[np.float32]

MAX_UNCERTAIN_RATE = 0.95  # The forests' rate stands from here on.
FREQUENT_KIND_COUNT = 4
OTHER_KIND, NO_LINK, UNDECIDED = range(FREQUENT_KIND_COUNT, FREQUENT_KIND_COUNT + 3)
FEATURE_COUNT = 17 + FREQUENT_KIND_COUNT * (2 * UNDECIDED + 1)


class LinkFeatures:
    def __init__(self, adjacency: LinkMatrix, endpoints: IntArray) -> None:
        """`endpoints` has shape (2, pairs)."""
        self._size = len(adjacency)
        self._forward, self._backward = (
            ends[0] * self._size + ends[1] for ends in (endpoints, endpoints[::-1])
        )
        self._adjacency = adjacency

    def _build_symmetric_matrix(self, values: NDArray[np.generic]) -> LinkMatrix:
        matrix = np.zeros(self._size**2, dtype=np.float32)
        matrix[self._forward] = matrix[self._backward] = values
        return matrix.reshape(self._size, self._size)

    def compute_features(
        self,
        pairs: IntArray,
        rate: FloatArray,
        labels: IntArray,
        is_linked: BoolArray,
        is_decided: BoolArray,
    ) -> LinkMatrix:
        """Return the features of `pairs`, which are undecided. Shape: (pairs, features).

        `labels` holds, for every pair, the index of a frequent kind or else one of `OTHER_KIND`,
        `NO_LINK` and `UNDECIDED`.
        """
        forward, backward = self._forward[pairs], self._backward[pairs]
        first, second = np.divmod(forward, self._size)

        def sum_directions(matrix: LinkMatrix) -> LinkMatrix:
            return matrix.ravel()[forward] + matrix.ravel()[backward]

        def compute_log_excess(weights: NDArray[np.floating], prior: float) -> LinkMatrix:
            """Return log(found / expected) links from each variable's `weights` peers."""
            return np.log((weights @ found + prior) / (weights @ expected + prior))

        is_uncertain = rate < MAX_UNCERTAIN_RATE
        edges, non_edges = (
            self._build_symmetric_matrix(is_linked | (~is_uncertain & ~is_decided)),
            self._build_symmetric_matrix(is_decided & ~is_linked),
        )
        found, expected = (
            self._build_symmetric_matrix(is_linked & is_uncertain),
            self._build_symmetric_matrix(rate * is_decided * is_uncertain),
        )
        degree_ratio = (found.sum(axis=1) + 2) / (expected.sum(axis=1) + 2)
        expected = np.minimum(expected * np.outer(degree_ratio, degree_ratio), 0.95)
        residual = found - expected
        agreement = residual @ residual
        norms = np.sqrt(agreement.diagonal() + 2)
        similarity = agreement / np.outer(norms, norms)
        np.fill_diagonal(similarity, 0)
        degree = edges.sum(axis=1) + 1
        common = sum_directions(edges @ edges) / 2
        non_edge_paths = sum_directions(edges @ non_edges)
        hub = np.log(degree_ratio)
        clique, broken_clique = _compute_clique_features(
            edges > 0, non_edges > 0, found > 0, first, second
        )
        adjacency = self._adjacency
        similarity_score = compute_log_excess(np.maximum(similarity, 0) ** 2 * 4, 0.5)
        adjacency_score = compute_log_excess(adjacency, 0.3)
        neighbour_score = compute_log_excess(found / np.sqrt(degree), 0.5)
        columns = [
            np.ones(len(first)),
            np.log(rate[pairs] / (1 - rate[pairs])) / 2 + 1,
            hub[first] + hub[second],
            hub[first] * hub[second] / 2,
            np.log1p(common),
            np.log1p(non_edge_paths),
            np.log1p(4 * sum_directions((found / degree) @ found)),
            2 * sum_directions(similarity),
            sum_directions(similarity_score),
            np.maximum(similarity_score.ravel()[forward], similarity_score.ravel()[backward]),
            sum_directions(similarity @ residual) / 2,
            sum_directions(neighbour_score),
            sum_directions(adjacency_score),
            sum_directions(
                np.log(
                    (adjacency @ found @ adjacency + 0.3) / (adjacency @ expected @ adjacency + 0.3)
                )
            )
            / 2,
            np.log1p(clique),
            np.minimum(clique, 8) / 3,
            np.log1p(broken_clique),
        ]
        label_matrix = self._build_symmetric_matrix(labels).astype(np.int8)
        np.fill_diagonal(label_matrix, UNDECIDED)
        path_features = _compute_path_features(label_matrix, first, second)
        return np.hstack([np.array(columns, dtype=np.float32).T, path_features])


def build_adjacency(vocabulary: Vocabulary) -> LinkMatrix:
    """Return the matrix of variables that are one step apart along one axis."""
    adjacency = np.zeros((vocabulary.size, vocabulary.size), dtype=np.float32)
    for array in vocabulary.arrays.values():
        for axis in range(len(array.axes)):
            along = np.moveaxis(array.variable_indexes, axis, 0)
            adjacency[along[1:], along[:-1]] = adjacency[along[:-1], along[1:]] = 1
    return adjacency


@compile_kernel
def _compute_clique_features(
    edges: NDArray[np.bool_],
    non_edges: NDArray[np.bool_],
    found: NDArray[np.bool_],
    first: IntArray,
    second: IntArray,
) -> tuple[FloatArray, FloatArray]:
    """Return two clique features per pair, over the greedy cliques that contain one end.

    Each is the largest number of members linked to the other end: first among cliques where that
    end has no known non-edge, then among those where it has one.
    """
    size = len(edges)
    intact_scores, broken_scores = np.zeros((size, size)), np.zeros((size, size))
    covered = np.zeros((size, size), np.bool_)
    members, options = np.empty(size, np.int64), np.empty(size, np.int64)
    for a in range(size):
        for b in range(a):
            if not found[a, b] or covered[a, b]:
                continue
            members[0], members[1], count, option_count = a, b, 2, 0
            for c in range(size):
                if edges[a, c] and edges[b, c]:
                    options[option_count] = c
                    option_count += 1
            while option_count:
                best, best_score = 0, -1
                for i in range(option_count):
                    score = 0
                    for j in range(option_count):
                        score += edges[options[i], options[j]]
                    if score > best_score:
                        best, best_score = options[i], score
                members[count] = best
                count += 1
                kept = 0
                for i in range(option_count):
                    if edges[best, options[i]]:
                        options[kept] = options[i]
                        kept += 1
                option_count = kept
            for c in range(size):
                links = non_edge_count = 0
                for i in range(count):
                    links += edges[members[i], c]
                    non_edge_count += non_edges[members[i], c]
                for i in range(count if links else 0):
                    member = members[i]
                    table = broken_scores if non_edge_count else intact_scores
                    table[member, c] = max(table[member, c], links)
            for i in range(count):
                for j in range(count):
                    covered[members[i], members[j]] = True
    intact_clique, broken_clique = np.empty(len(first)), np.empty(len(first))
    for k in range(len(first)):
        intact_clique[k] = max(
            intact_scores[first[k], second[k]], intact_scores[second[k], first[k]]
        )
        broken_clique[k] = max(
            broken_scores[first[k], second[k]], broken_scores[second[k], first[k]]
        )
    return intact_clique, broken_clique


@compile_kernel
def _compute_path_features(
    labels: NDArray[np.int8],
    first: IntArray,
    second: IntArray,
) -> LinkMatrix:
    """Count, by the labels of their edges, the short paths that start with a frequent kind.

    For each such kind, the features are the paths of two edges, the label between the two ends'
    only neighbours of that kind, and the number of ends that have the kind. Counts saturate.
    """
    size, stride = len(labels), 2 * UNDECIDED + 1
    neighbours = np.empty((size, size), np.int64)
    degrees, kind_degrees = np.zeros(size, np.int64), np.zeros((size, OTHER_KIND), np.int64)
    partners = np.zeros((size, OTHER_KIND), np.int64)
    for a in range(size):
        for b in range(size):
            if labels[a, b] < OTHER_KIND:
                neighbours[a, degrees[a]] = partners[a, labels[a, b]] = b
                degrees[a] += 1
                kind_degrees[a, labels[a, b]] += 1
    features = np.zeros((len(first), OTHER_KIND * stride), np.float32)
    for pair in range(len(first)):
        for a, b in ((first[pair], second[pair]), (second[pair], first[pair])):
            for index in range(degrees[a]):
                middle = neighbours[a, index]
                if labels[b, middle] != UNDECIDED:
                    features[pair, labels[a, middle] * stride + labels[b, middle]] += 1
            for kind in range(OTHER_KIND):
                features[pair, (kind + 1) * stride - 1] += kind_degrees[a, kind] > 0
                if kind_degrees[a, kind] == kind_degrees[b, kind] == 1:
                    label = labels[partners[a, kind], partners[b, kind]]
                    if label != UNDECIDED:
                        features[pair, kind * stride + UNDECIDED + label] += 1
        for column in range(features.shape[1]):
            features[pair, column] *= 3 / (features[pair, column] + 2)
    return features
