"""Conditions between arrays at each index: "each task starts before it ends"."""

from collections.abc import Iterator

from acquest.problem.expressions import Constraint, Var, substitute_variables
from acquest.problem.variables import Array, Vocabulary
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.base import Selector
from acquest.rules.selectors.index_relations import Offset
from acquest.rules.selectors.linked_pairs import LinkedPairs
from acquest.rules.selectors.partitions import Every
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.relation import Relation
from acquest.text.drafts import ReadingDraft
from acquest.text.general.atoms import AtomParser
from acquest.text.general.ground_rules import parse_condition_text
from acquest.text.general.lexicon import create_term
from acquest.text.general.logic import LogicParser
from acquest.text.general.terms import reduce_terms
from acquest.text.tokens import Phrase, Token


def parse_elementwise(phrase: Phrase, vocabulary: Vocabulary) -> Iterator[ReadingDraft]:
    """Parse `phrase` on the first element of each array, and apply the result at every index."""
    shaped = [array for array in vocabulary.arrays.values() if array.axes]
    if len(shaped) < 2 or phrase.has_kind("INDEX adjacent"):
        return

    def create_token(array: Array) -> Token:
        return Token("TERM", array.name, create_term(array.start_index, vocabulary))

    def reduce_noun(match: Phrase) -> Token | None:
        name = match[0].value.array
        return create_token(vocabulary.arrays[name]) if name else None

    def add_owner(match: Phrase) -> tuple[Token, ...] | None:
        owners = (array for array in shaped if AtomParser(vocabulary).match_values(array, match))
        return next(((create_token(owner), *match) for owner in owners), None)

    if phrase.has_kind("VALUE"):
        phrase = phrase.drop_kinds("NOUN").replace_pattern("VALUE (?: or VALUE)*", add_owner)
    phrase = reduce_terms(phrase.replace_pattern("NOUN", reduce_noun).drop_kinds("each"))
    # In "the English person lives in the red house", each value implies the other.
    equivalence = phrase.replace_pattern("^ (TERM VALUE) [in on with]? (TERM VALUE) $", "1 iff 2")
    for rank, text in enumerate(LogicParser(vocabulary).parse_statement(equivalence)):
        if (condition := parse_condition_text(text, vocabulary)) is None:
            continue
        scope = sorted(Constraint.from_expression(condition).scope)
        arrays = list(map(vocabulary.get_array, scope))
        if len(arrays) > 1 and all(array.axes == arrays[0].axes != () for array in arrays):
            positions = {variable: Var(position) for position, variable in enumerate(scope)}
            form = substitute_variables(condition, positions.__getitem__)
            yield ReadingDraft(0.6 * rank, (RuleSpec(_build_selector(arrays), Relation(form)),))


def _build_selector(arrays: list[Array]) -> Selector:
    names, axes = tuple(array.name for array in arrays), arrays[0].axes
    if len(names) == 2:
        return LinkedPairs(names[0], names[1], tuple(Offset(axis.name, 0, 0) for axis in axes))
    return AxisSelector(names, tuple(Every(axis.name) for axis in axes))
