"""A model as nogoods: forbidden combinations of value sets."""

from collections.abc import Iterator
from functools import cache

from acquest.errors import InputError, error_context, quote_value
from acquest.io.exporters.decision_diagram import FALSE, TRUE, DecisionDiagram, Node
from acquest.io.exporters.outline import generate_sections
from acquest.model.data import ModelData
from acquest.problem.expressions import Constraint
from acquest.problem.variables import Vocabulary

MAX_NOGOOD_COUNT = 100_000
_MAX_WIDENED_CHILD_COUNT = 32  # Widening compares every pair of a node's children.

# Rejects an assignment in which each variable has one of its values. An empty one rejects all.
type ForbiddenValues = tuple[tuple[int, tuple[int, ...]], ...]
type ScopedDiagram = tuple[DecisionDiagram, tuple[int, ...]]


def generate_diagrams(model: ModelData) -> Iterator[tuple[str, list[ScopedDiagram]]]:
    """Yield each rule's text, with a diagram and a scope for each of its conjuncts."""
    vocabulary = model.problem.vocabulary
    build_diagram = cache(DecisionDiagram)
    for text, groups in generate_sections(model):
        diagrams = []
        with error_context(f"the rule {quote_value(text)}"):
            for group in groups:
                for scope in group.scopes:
                    for relation, part in Constraint(group.relation, scope).decompose_constraint():
                        domains = tuple(map(vocabulary.domain, part))
                        diagrams.append((build_diagram(relation, domains), part))
        yield text, diagrams


def generate_nogoods(model: ModelData) -> Iterator[tuple[str, list[ForbiddenValues]]]:
    """Yield each rule's text and nogoods. No nogood is empty."""
    total_count = 0
    count_paths, list_cached = cache(DecisionDiagram.count_rejecting_paths), cache(list_nogoods)
    for text, diagrams in generate_diagrams(model):
        total_count += sum(count_paths(diagram) for diagram, _ in diagrams)
        if total_count > MAX_NOGOOD_COUNT:
            raise InputError(
                f"with the rule {quote_value(text)}, the model needs over {MAX_NOGOOD_COUNT:,} "
                "forbidden combinations. Export to python, dimacs, cpmpy, minizinc or xcsp3."
            )
        every_value = ((0, model.problem.vocabulary.domain(0)),)
        nogoods = (
            tuple((scope[index], values) for index, values in nogood) or every_value
            for diagram, scope in diagrams
            for nogood in list_cached(diagram)
        )
        yield text, list(dict.fromkeys(nogoods))


def list_nogoods(diagram: DecisionDiagram) -> list[ForbiddenValues]:
    """Return a nogood over scope indexes for each path from the root of `diagram` to FALSE."""
    edges = _merge_edges(diagram)
    nogoods = []
    pending: list[tuple[Node, ForbiddenValues]] = [(diagram.root, ())]
    while pending:
        node, path = pending.pop()
        if node == FALSE:
            nogoods.append(path)
        for child, values in reversed(edges.get(node, {}).items()):
            level = diagram.levels[node]
            is_needed = len(values) < len(diagram.domains[level])
            pending.append((child, (*path, (level, tuple(values))) if is_needed else path))
    return nogoods


def _merge_edges(diagram: DecisionDiagram) -> dict[Node, dict[Node, list[int]]]:
    """Return each node's edges, with the values added that reject at least what the child does.

    A count of at most k then gives nogoods of k + 1 variables, with no condition on the others.
    """
    edges = {}
    implications: set[tuple[Node, Node]] = set()
    for node in diagram.list_inner_nodes():
        own_edges = diagram.group_edges(node)
        own_edges.pop(TRUE, None)
        edges[node] = own_edges
        if len(own_edges) <= _MAX_WIDENED_CHILD_COUNT:
            edges[node] = {
                child: sorted(
                    value
                    for other, values in own_edges.items()
                    if _is_implied(diagram, other, child, implications)
                    for value in values
                )
                for child in own_edges
            }
    return edges


def _is_implied(
    diagram: DecisionDiagram, premise: Node, conclusion: Node, proved: set[tuple[Node, Node]]
) -> bool:
    """Return whether `conclusion` accepts all that `premise` does. Adds such pairs to `proved`."""
    visited, pending = set(), [(premise, conclusion)]
    while pending:
        first, second = pair = pending.pop()
        if first in (FALSE, second) or second == TRUE or pair in proved or pair in visited:
            continue
        if first == TRUE or second == FALSE:
            return False
        visited.add(pair)
        level = min(diagram.levels[first], diagram.levels[second])
        pending += zip(diagram.get_branches(first, level), diagram.get_branches(second, level))
    proved |= visited
    return True


def list_other_values(variable: int, values: tuple[int, ...], vocabulary: Vocabulary) -> list[int]:
    return sorted(vocabulary.get_array(variable).value_set.difference(values))
