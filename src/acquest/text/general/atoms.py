"""Parse a condition with no connective: "x is 3 or 4", "a is less than b", "at most one of ...".

Each function returns the condition in expression syntax, once for each meaning, the best first.
"""

import itertools
from collections.abc import Callable, Iterator

from acquest.problem.variables import Array, Vocabulary
from acquest.text.amounts import OPERATORS, Amount, bind_detached_limit
from acquest.text.general.lexicon import (
    FALSE_LABELS,
    NULL_LABELS,
    TRUE_LABELS,
    TermText,
    create_term,
)
from acquest.text.general.terms import format_operand
from acquest.text.tokens import Phrase, Token
from acquest.text.words import parse_number

type Conditions = Iterator[str]

_VALUE = "[VALUE NUM true false null]"
_VALUES = f"{_VALUE} (?: [comma or and nor divided]+ {_VALUE})*"
_TERMS = "TERM (?: [comma or and nor]+ TERM)*"
_PREDICATE = f"(?: {_VALUES} | AMOUNT | even | odd | power | multiple NUM | set)"
_COMPARISONS = {
    **OPERATORS,
    "equal": "==",
    "same": "==",
    "different": "!=",
    "before": "<",
    "after": ">",
}
_FILLERS = (
    "must may use either both together each to of on in for with from only someone open close"
)
_MAX_OWNER_COUNT = 3


def negate_condition(condition: str) -> str:
    return f"not ({condition})"


def join_conditions(op: str, conditions: list[str]) -> str:
    return f" {op} ".join(f"({condition})" for condition in conditions)


class AtomParser:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def parse_atom(self, phrase: Phrase) -> list[str]:
        if phrase.find_pattern("[with for in] $ | TERM .* with TERM") and not phrase.has_kind(
            "same equal adjacent"
        ):
            return []
        if phrase.find_pattern(
            "TERM [and or comma]+ not [TERM VALUE]"
        ):  # It negates one item only.
            return []
        if (pair := phrase.drop_kinds("must may not").match_pattern("TERM and TERM together")) and (
            kinds := self._list_pair_meanings(pair[0])
        ):
            return [
                c
                for kind in kinds
                for c in self.parse_atom(phrase.replace_pattern("together", kind))
            ]
        is_negated = len(phrase.select_kinds("not")) % 2 == 1
        is_joint = phrase.has_kind("both together each")
        phrase = phrase.replace_pattern(
            "(?<! [NUM AMOUNT]) null (?= of)", lambda _: Token("NUM", "", 0)
        )
        phrase = phrase.replace_pattern("only (NUM) (?= of)", "atmost 1")
        core = phrase.drop_kinds(f"not {_FILLERS}")
        core = (
            bind_detached_limit(core)
            if len(core.select_kinds("TERM")) == 1 or phrase.find_pattern("NUM of")
            else core
        )
        core = core.replace_pattern(
            "(?: set | equal | comma)+ (?= [VALUE NUM AMOUNT true false null])",
            lambda m: (
                None if m[-1].kind == "comma" and len(core.select_kinds("VALUE NUM")) > 1 else ()
            ),
        )
        core = core.replace_pattern("set (?= TERM .) | ^ comma+ | comma+ $", "")
        if conditions := list(self._parse_predicate(core, is_negated, is_joint)):
            return conditions
        conditions = [*self._parse_count(core, phrase), *self._parse_comparison(core)]
        return list(map(negate_condition, conditions)) if is_negated else conditions

    def _list_pair_meanings(self, phrase: Phrase) -> list[str]:
        """Two elements of an array are "together" in one value, or in neighbouring ones."""
        variable = phrase[0].value.variable
        if variable is None or not (array := self._vocabulary.get_array(variable)).axes:
            return []
        return ["adjacent", "equal"] if array.size == len(array.values) else ["equal", "adjacent"]

    def match_values(self, array: Array, tokens: Phrase) -> list[int] | None:
        """Return the codes of the values that `tokens` name, or None if one is not in `array`."""
        matches = [
            self._match_token(array, token)
            for token in tokens.select_kinds("VALUE NUM NUMERALS true false null")
        ]
        return sorted(set(itertools.chain(*matches))) if all(matches) else None

    def _match_token(self, array: Array, token: Token) -> list[int]:
        if token.kind in ("NUM", "NUMERALS"):
            if not array.is_categorical:
                return [int(token.value)] if token.value in array.value_set else []
            return self._select_codes(array, lambda label: parse_number(label) == token.value)
        if token.kind == "VALUE":
            exact = self._select_codes(array, lambda label: label == token.value)
            return exact or self._select_codes(
                array, lambda x: x.casefold() == token.value.casefold()
            )
        labels = {"true": TRUE_LABELS, "false": FALSE_LABELS, "null": NULL_LABELS}[token.kind]
        if not array.is_categorical and array.values != (0, 1):
            return []
        codes = self._select_codes(array, lambda label: label.casefold() in labels)
        if codes or token.kind == "null":
            return codes
        # A variable such as cache = none, lru or lfu is off at none, and on at any other value.
        codes = self._select_codes(array, lambda x: x.casefold() in NULL_LABELS | FALSE_LABELS)
        return codes if token.kind == "false" or not codes else sorted(array.value_set - set(codes))

    def _select_codes(self, array: Array, is_selected: Callable[[str], bool]) -> list[int]:
        return [c for c in array.values if is_selected(self._vocabulary.format_value(array, c))]

    def _format_membership(self, term: TermText, array: Array, codes: list[int]) -> str:
        values = [self._vocabulary.decode_value(array, code) for code in codes]
        return f"{term.text} == {values[0]!r}" if len(values) == 1 else f"{term.text} in {values}"

    def _apply_predicate(self, term: TermText, predicate: Phrase) -> str | None:
        array = None if term.variable is None else self._vocabulary.get_array(term.variable)
        first = predicate[0] if predicate else Token("set")
        if array is None or (
            not array.is_categorical and first.kind not in ("set", "true", "false", "power")
        ):
            return _format_numeric_test(term, predicate)
        if first.kind == "set":
            codes = self.match_values(array, Phrase([Token("true")]))
        elif test := _build_number_test(predicate):
            codes = self._select_codes(
                array, lambda x: (n := parse_number(x)) is not None and test(n)
            )
        else:
            codes = self.match_values(array, predicate)
        return self._format_membership(term, array, codes) if codes else None

    def _list_owners(self, values: Phrase) -> list[TermText]:
        """Return the single variables that have all of `values`."""
        arrays = (array for array in self._vocabulary.arrays.values() if not array.axes)
        owners = [
            a.start_index
            for a in arrays
            if values.has_kind("VALUE") and self.match_values(a, values)
        ]
        return [create_term(variable, self._vocabulary) for variable in owners[:_MAX_OWNER_COUNT]]

    def _parse_predicate(self, phrase: Phrase, is_negated: bool, is_joint: bool) -> Conditions:
        if match := phrase.match_pattern(f"({_TERMS}) ({_PREDICATE})?"):
            subjects, predicate = match[1:]
        elif match := phrase.match_pattern(f"({_PREDICATE}) ({_TERMS})"):
            predicate, subjects = match[1:]
        elif phrase.match_pattern(_VALUES):
            for owner in self._list_owners(phrase):
                yield from self._parse_predicate(
                    Phrase((Token("TERM", "", owner), *phrase)), is_negated, False
                )
            return
        else:
            return
        tests = [self._apply_predicate(term, predicate) for term in subjects.list_values("TERM")]
        if None in tests:
            return
        conditions = [test for test in tests if test]
        is_any = subjects.has_kind("or nor")
        if is_negated and not is_any and not is_joint and len(tests) > 1:
            yield negate_condition(join_conditions("and", conditions))
            is_any = True
        condition = join_conditions("or" if is_any else "and", conditions)
        yield negate_condition(condition) if is_negated else condition

    def _parse_count(self, phrase: Phrase, original: Phrase) -> Conditions:
        member = "[TERM VALUE]"
        members = f"{member} (?: [comma or and]+ {member})+"
        match = phrase.match_pattern(f"({_PREDICATE})? ([NUM AMOUNT]) ({members}) ({_PREDICATE})?")
        if not match or not original.find_pattern("[NUM AMOUNT] [of in]"):
            return
        predicate, number = match[1] or match[4], match[2][0]
        tests = []
        for token in match[3].select_kinds("TERM VALUE"):
            tests += list(self._parse_predicate(Phrase((token, *predicate)), False, False))[:1] or [
                ""
            ]
        if all(tests):
            total = TermText(f"sum([{', '.join(tests)}])")
            amounts = (
                [number.value]
                if number.kind == "AMOUNT"
                else [Amount.from_comparison(op, number.value) for op in ("==", ">=")]
            )
            yield from (_format_amount(total.text, amount) for amount in amounts)

    def _parse_comparison(self, phrase: Phrase) -> Conditions:
        terms = [term.text for term in phrase.list_values("TERM")]
        if match := phrase.match_pattern(
            f"{_TERMS} (equal | same | different) | (same | different) {_TERMS}"
        ):
            op = "!=" if phrase.has_kind("different") else "=="
            pairs = itertools.combinations(terms, 2) if op == "!=" else itertools.pairwise(terms)
            if op == "!=" and len(terms) > 2:
                yield f"alldifferent([{', '.join(terms)}])"
            elif len(terms) > 1:
                yield join_conditions("and", [f"{a} {op} {b}" for a, b in pairs])
        elif phrase.match_pattern("TERM between TERM and TERM"):
            x, a, b = terms
            yield f"({a} < {x} and {x} < {b}) or ({b} < {x} and {x} < {a})"
            yield f"{a} <= {x} and {x} <= {b}"
        elif match := phrase.match_pattern(
            f"(TERM) ([{' '.join(_COMPARISONS)}]) equal? ({_TERMS})"
        ):
            op = _COMPARISONS[match[2][0].kind]
            yield join_conditions(
                "or" if match[3].has_kind("or") and op == "==" else "and",
                [f"{terms[0]} {op} {other}" for other in terms[1:]],
            )
        elif len(terms) == 2:
            yield from self._parse_pair(phrase, *terms)

    def _parse_pair(self, phrase: Phrase, first: str, second: str) -> Conditions:
        number = next(iter(phrase.select_kinds("NUM AMOUNT")), Token("NUM", "", 1))
        amount = (
            number.value if number.kind == "AMOUNT" else Amount.from_comparison("==", number.value)
        )
        distance = f"abs({first} - {second})"
        shape = phrase.drop_kinds("and comma")
        if shape.match_pattern("TERM multiple TERM"):
            yield f"{first} % {second} == 0"
        elif shape.match_pattern("TERM divides TERM"):
            yield f"{second} % {first} == 0"
        elif shape.match_pattern(
            "TERM directly? [adjacent inrow] TERM | TERM TERM directly? [adjacent inrow]"
        ):
            yield f"{distance} == 1"
        elif shape.match_pattern("TERM within NUM TERM | TERM TERM within NUM"):
            yield f"{distance} <= {number.value}"
        elif shape.match_pattern(
            "TERM (?: TERM [NUM AMOUNT] apart | TERM different [NUM AMOUNT] "
            "| [NUM AMOUNT] apart? TERM | different TERM [NUM AMOUNT])"
        ):
            yield _format_amount(distance, amount)
        elif shape.match_pattern(
            "TERM (?: [directly NUM AMOUNT] [before after morethan lessthan] TERM "
            "| [morethan lessthan] TERM [NUM AMOUNT])"
        ):
            low, high = (first, second) if shape.has_kind("before lessthan") else (second, first)
            yield " and ".join(f"{high} {op} {low} + {n}" for op, n in amount.comparisons)
        elif phrase.match_pattern("TERM TERM") and not self._apply_predicate(
            phrase[0].value, Phrase()
        ):
            yield f"{first} == {second}"


def _format_amount(term: str, amount: Amount) -> str:
    bounds = amount.to_bounds()
    if bounds.low == bounds.high:
        return f"{term} == {bounds.low}"
    sides = ((">=", bounds.low), ("<=", bounds.high))
    return " and ".join(f"{term} {op} {bound}" for op, bound in sides if bound is not None)


def _format_numeric_test(term: TermText, predicate: Phrase) -> str | None:
    kind = predicate[0].kind if predicate else ""
    if kind == "AMOUNT":
        return _format_amount(term.text, predicate[0].value)
    if kind in ("even", "odd"):
        return f"{term.text} % 2 == {int(kind == 'odd')}"
    if kind == "multiple":
        return f"{term.text} % {format_operand(predicate[1])} == 0"
    numbers = predicate.list_values("NUM")
    if not numbers or predicate.has_kind("VALUE true false null"):
        return None
    return f"{term.text} == {numbers[0]}" if len(numbers) == 1 else f"{term.text} in {numbers}"


def _build_number_test(predicate: Phrase) -> Callable[[float], bool] | None:
    match predicate[0].kind:
        case "AMOUNT":
            return predicate[0].value.is_satisfied_by
        case "even" | "odd" as kind:
            return lambda number: number % 2 == (kind == "odd")
        case "power":
            return lambda number: number >= 1 and number % 1 == 0 and int(number).bit_count() == 1
        case "multiple":
            return lambda number: bool(predicate[1].value) and number % predicate[1].value == 0
    return None
