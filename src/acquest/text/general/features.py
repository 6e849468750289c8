"""Parse what a sentence says of each group: all different, a sum, a count, an order."""

from collections.abc import Iterator
from typing import NamedTuple

from acquest.problem.expressions import (
    Constraint,
    Var,
    make_call,
    substitute_variables,
)
from acquest.problem.problem import Problem
from acquest.rules.bounds import NO_VIOLATION, Bounds
from acquest.rules.nodes import Group
from acquest.rules.templates.all_different import (
    AllDifferent,
    AllDifferentTerms,
    LagDifferences,
    PairDifferences,
    Shifted,
    build_pairwise_template,
)
from acquest.rules.templates.base import Template
from acquest.rules.templates.count import Count
from acquest.rules.templates.pattern import Pattern
from acquest.rules.templates.relation import Relation
from acquest.rules.templates.run_length import RunLength
from acquest.rules.templates.sums import DistinctCount, Sum
from acquest.rules.value_sets import ValueSet
from acquest.text.amounts import Amount, bind_detached_limit, reduce_amounts
from acquest.text.general.atoms import AtomParser
from acquest.text.general.ground_rules import parse_condition_text
from acquest.text.general.lexicon import create_term
from acquest.text.general.logic import LogicParser
from acquest.text.general.terms import reduce_terms
from acquest.text.tokens import Phrase, Token

_VALUE_KINDS = "VALUE NUMERALS true false null"
_AT_MOST_ONE, _EXACTLY_ONE = Bounds(None, 1), Bounds(1, 1)


class BoundedFeature(NamedTuple):
    """Every one of `templates` stays within `bounds`."""

    cost: float
    templates: tuple[Template, ...]
    bounds: Bounds = NO_VIOLATION


type BoundedFeatures = Iterator[BoundedFeature]


class FeatureParser:
    """`group` is a typical group, and `phrase` the sentence without the words that select it."""

    def __init__(self, phrase: Phrase, group: Group, problem: Problem) -> None:
        self._problem, self._vocabulary, self._group = problem, problem.vocabulary, group
        self._array = self._vocabulary.get_array(group[0])
        self._original = phrase = phrase.replace_pattern("non", "not")
        self._is_negated = len(phrase.select_kinds("not without")) % 2 == 1
        # In "no two cells" and "any two queens", the number is no amount.
        self._phrase = reduce_amounts(
            phrase.replace_pattern(
                "NUM (?= [adjacent inrow]? [cell NOUN UNKNOWN difference])",
                lambda m: () if m[0].value == 2 and self._is_pairwise else None,
            )
        )

    @property
    def _is_pairwise(self) -> bool:
        phrase = self._original
        return phrase.has_kind(
            "same equal different attack difference adjacent diagonal"
        ) and not phrase.find_pattern(
            "[atmost atleast morethan lessthan exactly only] NUM [cell NOUN UNKNOWN]"
        )

    def parse_features(self) -> BoundedFeatures:
        phrase = self._phrase
        is_neighbours = phrase.find_pattern(
            "adjacent | previous | next | ^ [not each]? inrow [cell NOUN UNKNOWN]"
        )
        numbers = phrase.select_kinds("NUM AMOUNT")
        is_distinct = (
            phrase.has_kind("same equal repeat attack")
            if self._is_negated
            else phrase.has_kind("different")
        )
        if phrase.has_kind("attack diagonal") and (is_distinct or self._is_negated):
            diagonals = tuple(AllDifferentTerms(Shifted(op)) for op in "+-")
            has_lines = phrase.has_kind("attack column")
            yield BoundedFeature(0, (*[AllDifferent()] * has_lines, *diagonals))
        elif phrase.has_kind("difference") and is_distinct and not numbers:
            is_local = phrase.has_kind("adjacent inrow next previous")
            generator = LagDifferences(1, True) if is_local else PairDifferences(True)
            yield BoundedFeature(0, (AllDifferentTerms(generator),))
        elif phrase.has_kind("increasing decreasing") and not numbers:
            yield from self._parse_order()
        elif (
            phrase.has_kind("followedby after before")
            and len(phrase.select_kinds(f"NUM {_VALUE_KINDS}")) == 2
        ):
            yield from self._parse_succession()
        elif is_neighbours or (phrase.has_kind("inrow") and not numbers):
            yield from self._parse_neighbours()
        elif phrase.has_kind("half entirely") and (values := self._build_set(phrase)):
            size = len(self._group)
            share = (
                Bounds(size // 2, (size + 1) // 2)
                if phrase.has_kind("half")
                else Bounds(size, None)
            )
            is_not_all = phrase.has_kind("entirely") and self._is_negated
            if is_not_all or not (
                self._is_negated or phrase.has_kind("atmost atleast morethan lessthan")
            ):
                yield BoundedFeature(
                    0, (Count(values),), Bounds(None, size - 1) if is_not_all else share
                )
        elif phrase.has_kind("sum") and phrase.has_kind("same equal") and not numbers:
            # If each value is used once, equal sums are each the mean: the magic constant.
            total, remainder = divmod(sum(self._array.values) * len(self._group), self._array.size)
            if len(self._array.values) == self._array.size and not (remainder or self._is_negated):
                yield BoundedFeature(0.5, (Sum(),), Bounds(total, total))
        elif (
            (phrase.has_kind("sum") or self._is_total(numbers))
            and len(numbers) == 1
            and not phrase.has_kind(_VALUE_KINDS)
        ):
            yield from (
                BoundedFeature(cost, (Sum(),), bounds) for cost, bounds in self._list_bounds(phrase)
            )
        elif phrase.find_pattern("[NUM AMOUNT] different [cell NOUN UNKNOWN]"):
            yield from (
                BoundedFeature(cost, (DistinctCount(),), b) for cost, b in self._list_bounds(phrase)
            )
        elif (
            is_distinct
            and not phrase.has_kind("inrow AMOUNT")
            and not phrase.has_kind(_VALUE_KINDS)
        ):
            yield from self._parse_distinct()
        elif phrase.has_kind("same equal") and not numbers and not phrase.has_kind("sum product"):
            yield from self._parse_equal()
        else:
            yield from list(self._parse_count()) or self._parse_each_variable()

    def _is_total(self, numbers: Phrase) -> bool:
        """Whether a number is too large for one variable, as in "each row makes 34"."""
        return (
            self._phrase.match_pattern("[each must equal to]* NUM") is not None
            and numbers[0].value > self._array.values[-1]
        )

    def _list_bounds(self, phrase: Phrase) -> list[tuple[float, Bounds]]:
        token = bind_detached_limit(phrase).select_kinds("NUM AMOUNT")[0]
        if token.kind == "AMOUNT":
            amounts = [token.value.negate_amount() if self._is_negated else token.value]
        else:
            operators = (
                ("<",)
                if self._is_negated
                else ("<=", "==")
                if phrase.has_kind("only may")
                else ("==", "<=")
            )
            amounts = [Amount.from_comparison(op, token.value) for op in operators]
        return [(0.8 * rank, amount.to_bounds()) for rank, amount in enumerate(amounts) if amount]

    def _parse_distinct(self) -> BoundedFeatures:
        """A declared relation such as `x // 6 != y // 6` may be what an unknown noun refers to."""
        is_vague = self._phrase.find_pattern("[different same] UNKNOWN") is not None
        yield BoundedFeature(0, (AllDifferent(),))
        for relation in self._problem.relations or ():
            template = build_pairwise_template(relation.expression)
            if isinstance(template, AllDifferent) and template.term is not None:
                yield BoundedFeature(-0.1 if is_vague else 1, (template,))

    def _parse_equal(self) -> BoundedFeatures:
        values = self._phrase.select_kinds(_VALUE_KINDS)
        if not values:
            yield BoundedFeature(0, (DistinctCount(),), _AT_MOST_ONE)
        elif len(values) == len(self._array.values) == 2 and len(self._group) % 2 == 0:
            half = len(self._group) // 2
            yield BoundedFeature(0, (Count(None),), Bounds(half, half))

    def _parse_order(self) -> BoundedFeatures:
        phrase = self._phrase
        op = "<" if phrase.has_kind("increasing") and not phrase.has_kind("decreasing") else ">"
        if self._is_negated:
            operators = [">=" if op == "<" else "<="]
        else:
            operators = [op] if phrase.has_kind("strictly") else [op, f"{op}="]
        for rank, op in enumerate(operators if self._array.is_ordered else ()):
            yield BoundedFeature(
                0.5 * rank, (Relation(make_call(op, Var(0), Var(1)), is_consecutive=True),)
            )

    def _parse_succession(self) -> BoundedFeatures:
        sets = [
            self._build_set(Phrase([t])) for t in self._phrase.select_kinds(f"NUM {_VALUE_KINDS}")
        ]
        first, second = reversed(sets) if self._phrase.has_kind("after") else sets
        if first and second and (axis := self._find_line_axis()):
            yield BoundedFeature(
                0, (Pattern((first, second if self._is_negated else second.invert_set()), axis),)
            )

    def _parse_neighbours(self) -> BoundedFeatures:
        """Parse the rest of the sentence as a condition on two variables."""
        if len(self._group) < 2:
            return
        first, second = (
            Token("TERM", "", create_term(v, self._vocabulary)) for v in self._group[:2]
        )
        phrase = self._phrase.drop_kinds("each both of in on to")
        if phrase.has_kind("previous next"):
            own, other = (second, first) if phrase.has_kind("previous") else (first, second)
            phrase = phrase.replace_pattern("[previous next] NUM?", lambda _: other)
            phrase = Phrase((own, *phrase))
        elif phrase.has_kind("difference"):
            phrase = phrase.drop_kinds("between adjacent inrow").replace_pattern(
                "difference", lambda m: (*m, Token("between"), first, Token("and"), second)
            )
        elif phrase.has_kind("inrow") and phrase.has_kind("adjacent"):
            phrase = Phrase((first, Token("and"), second, *phrase.drop_kinds("adjacent")))
        else:
            rest = phrase.drop_kinds("adjacent inrow").replace_pattern("repeat", "same")
            rest = rest.replace_pattern("NUMERALS", lambda m: m[0]._replace(kind="NUM"))
            rest = rest.replace_pattern("NUM (?= [NUM VALUE])", "")
            rest = Phrase((*rest, Token("both")))
            phrase = Phrase((first, Token("and"), second, *rest))
        yield from self._generalise_condition(phrase, self._group[:2])

    def _parse_each_variable(self) -> BoundedFeatures:
        term = Token("TERM", "", create_term(self._group[0], self._vocabulary))
        phrase = self._phrase.drop_kinds("each in of").replace_pattern(
            "NUMERALS", lambda m: m[0]._replace(kind="NUM")
        )
        is_statement = self._original.has_kind(
            "each must not may only AMOUNT even odd"
        ) or phrase.has_kind("AMOUNT")
        if is_statement and not phrase.find_pattern("[NUM AMOUNT] [cell NOUN UNKNOWN]"):
            yield from self._generalise_condition(Phrase((term, *phrase)), self._group[:1])

    def _generalise_condition(self, phrase: Phrase, scope: Group) -> BoundedFeatures:
        for text in LogicParser(self._vocabulary).parse_condition(reduce_terms(phrase))[:1]:
            condition = parse_condition_text(text, self._vocabulary)
            if condition is not None and set(Constraint.from_expression(condition).scope) == set(
                scope
            ):
                form = substitute_variables(condition, lambda variable: Var(scope.index(variable)))
                yield BoundedFeature(0, (Relation(form, is_consecutive=len(scope) > 1),))

    def _parse_count(self) -> BoundedFeatures:
        phrase = self._phrase
        amount = phrase.find_pattern("([NUM AMOUNT]) times") or phrase.find_pattern(
            "([NUM AMOUNT]) [of inrow same]* "
            f"[NUM {_VALUE_KINDS} NOUN cell UNKNOWN inrow same even odd]"
        )
        others = Phrase(t for t in phrase if not amount or t is not amount[1][0])
        named = others.select_kinds(f"NUM {_VALUE_KINDS}")
        is_complete = others.has_kind("AMOUNT") and self._is_whole_domain(
            others.list_values("AMOUNT")[0]
        )
        if others.has_kind("multiple") or (others.has_kind("AMOUNT") and not is_complete):
            return
        values = self._build_set(named) if named else None
        if parity := others.select_kinds("even odd"):
            if named or not amount or self._array.is_categorical:
                return
            values = ValueSet(
                tuple(v for v in self._array.values if v % 2 == parity.has_kind("odd"))
            )
        if named and values is None:
            return
        if not amount and values and len(values.values) == len(self._array.values):
            values, options = (
                None,
                [(0.0, Bounds(1, None))] * (not self._is_negated),
            )  # "1, 2 and 3"
        elif amount:
            kept = Phrase(t for t in phrase if t.kind not in ("NUM", "AMOUNT") or t is amount[1][0])
            options = self._list_bounds(kept)
            is_each_value = (
                amount[0].has_kind("times inrow same")
                or phrase.has_kind("same inrow")
                or len(phrase.select_kinds("NOUN cell UNKNOWN row column")) > 1
            )
            if not (values or is_each_value):
                return
        elif values and self._is_negated:
            options = [(0, _AT_MOST_ONE if phrase.has_kind("repeat") else Bounds(None, 0))]
        elif values and phrase.has_kind("a") and not phrase.find_pattern("each cell"):
            options = [(0, Bounds(1, None)), (0.8, _EXACTLY_ONE)]
        elif (
            not values
            and not self._is_negated
            and phrase.find_pattern(
                "each [cell NOUN] $ | each cell [must in] | cell of? AMOUNT | each of? AMOUNT"
                if not is_complete
                else "AMOUNT"
            )
        ):
            options = [(0, Bounds(1, None))]
        else:
            return
        axis = self._find_line_axis()
        for cost, bounds in options:
            if phrase.has_kind("inrow"):
                yield from [BoundedFeature(cost, (RunLength(values, axis or ""),), bounds)] * bool(
                    axis
                )
            elif values is None and self._is_all_different(bounds):
                yield BoundedFeature(cost, (AllDifferent(),))
            else:
                yield BoundedFeature(cost, (Count(values),), bounds)

    def _is_whole_domain(self, amount: Amount) -> bool:
        return len(amount.comparisons) == 2 and all(map(amount.is_satisfied_by, self._array.values))

    def _is_all_different(self, bounds: Bounds) -> bool:
        is_permutation = len(self._group) == len(self._array.values)
        return bounds == _AT_MOST_ONE or (bounds.low == 1 and is_permutation)

    def _build_set(self, tokens: Phrase) -> ValueSet | None:
        codes = AtomParser(self._vocabulary).match_values(self._array, tokens)
        return ValueSet.from_codes(codes, self._array, self._vocabulary) if codes else None

    def _find_line_axis(self) -> str | None:
        """Return the one axis along which the group extends."""
        coordinates = self._vocabulary.coordinates
        names = [
            a.name for a in self._array.axes if len(set(coordinates[a.name][list(self._group)])) > 1
        ]
        return names[0] if len(names) == 1 else None
