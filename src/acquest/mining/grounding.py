"""Compile a candidate's constraints at one level into a constraint graph."""

from collections import defaultdict

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.mining.candidates import Candidate
from acquest.problem.expressions import Expr
from acquest.rules.bounds import Bounds
from acquest.solving.graph import ConstraintGraph


def compile_level(
    graph: ConstraintGraph, candidate: Candidate, side: int, level: int, is_included: BoolArray
) -> IntArray:
    """Return an output node for each unit that `is_included`, and -1 for the others.

    The constraints are built for one typical group, and shifted to the rest.
    """
    bounds, vocabulary = Bounds.from_side(side, side * level), candidate.batch.vocabulary
    output_by_unit = np.where(is_included, np.cumsum(is_included) - 1, -1)
    batches = []
    for typical, groups, units in candidate.batch.tables:
        positions = {variable: position for position, variable in enumerate(typical)}
        local_scopes: dict[Expr, list[list[int]]] = defaultdict(list)
        is_kept = is_included[units]
        for constraint in (
            candidate.template.build_constraints(bounds, typical, vocabulary)
            if is_kept.any()
            else ()
        ):
            for part in constraint.decompose_constraint():
                local_scopes[part.relation].append([positions[variable] for variable in part.scope])
        for relation, listed in local_scopes.items():
            scopes = groups[:, np.array(listed, dtype=np.int64)]
            owners = np.repeat(output_by_unit[units], len(listed))
            batches.append((relation, scopes.reshape(len(owners), -1), owners))
    nodes = np.full(len(is_included), -1)
    nodes[is_included] = graph.add_batches(batches, int(is_included.sum()))
    return nodes
