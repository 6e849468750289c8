"""Compile constraints to a graph that kernels evaluate incrementally.

Constraints are added in batches that share one form. An output node sums the degrees of violation
of some constraints, so it is positive exactly when one of them is violated.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from acquest.arrays import IntArray
from acquest.problem.examples import UNASSIGNED
from acquest.problem.expressions import Constraint, Expr
from acquest.problem.variables import Vocabulary
from acquest.solving.batch_compiler import BatchCompiler, CompilerCache
from acquest.solving.node_store import NodeStore


class ConstraintGraph(NodeStore):
    """An append-only graph of constraints on the variables of `vocabulary`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary.size)
        self.vocabulary = vocabulary
        arrays = vocabulary.arrays.values()
        domains = list(dict.fromkeys(array.values for array in arrays))
        self.domains = [np.array(domain) for domain in domains]
        self.domain_indexes = np.repeat(
            [domains.index(array.values) for array in arrays], [array.size for array in arrays]
        )
        self._cache = CompilerCache()

    def encode_rows(self, rows: IntArray) -> IntArray:
        """Return the value indexes of `rows`, with -1 where a variable is unassigned."""
        encoded = np.empty_like(rows)
        for domain_index, domain in enumerate(self.domains):
            columns = self.domain_indexes == domain_index
            encoded[..., columns] = np.searchsorted(domain, rows[..., columns])
        return np.where(rows == UNASSIGNED, -1, encoded)

    def decode_rows(self, encoded: IntArray) -> IntArray:
        rows = np.empty_like(encoded)
        for domain_index, domain in enumerate(self.domains):
            columns = self.domain_indexes == domain_index
            rows[..., columns] = domain[encoded[..., columns]]
        return np.where(encoded < 0, UNASSIGNED, rows)

    def add_constraint_sets(self, constraint_sets: Sequence[Iterable[Constraint]]) -> IntArray:
        """Return one output node for each set of constraints."""
        batches: dict[Expr, list[tuple[int, ...]]] = defaultdict(list)
        for owner, constraints in enumerate(constraint_sets):
            for constraint in constraints:
                for part in constraint.decompose_constraint():
                    batches[part.relation].append((owner, *part.scope))
        tables = {form: np.array(rows, dtype=np.int64) for form, rows in batches.items()}
        owned = [(form, table[:, 1:], table[:, 0]) for form, table in tables.items()]
        return self.add_batches(owned, len(constraint_sets))

    def add_batches(
        self, batches: Iterable[tuple[Expr, IntArray, IntArray]], output_count: int
    ) -> IntArray:
        """Return `output_count` output nodes. A batch is (form, scopes, output of each scope).

        A scope with output -1 gets no constraint. Batches with equal scopes share their terms.
        """
        nodes, owners = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for form, scopes, batch_owners in batches:
            signatures = self.domain_indexes[scopes]
            remaining = np.arange(len(scopes))
            while len(remaining):
                is_alike = (signatures[remaining] == signatures[remaining[0]]).all(axis=1)
                rows, remaining = remaining[is_alike], remaining[~is_alike]
                domains = [self.domains[index] for index in signatures[rows[0]]]
                compiler = BatchCompiler(self, self._cache, scopes[rows], domains)
                if (is_included := batch_owners[rows] >= 0).any():
                    nodes.append(compiler.compile_constraint(form, is_included))
                    owners.append(batch_owners[rows[is_included]])
        return self.add_outputs(np.concatenate(nodes), np.concatenate(owners), output_count)
