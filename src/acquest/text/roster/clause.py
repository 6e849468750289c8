"""One clause about a roster, and what each family of rules needs to know of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from acquest.rules.bounds import Bounds
from acquest.text.amounts import Amount
from acquest.text.roster.layout import SATURDAY, SUNDAY, RosterLayout
from acquest.text.roster.lexicon import Shifts, Staff
from acquest.text.roster.statement import Indexes, RosterStatement, TimeSpan
from acquest.text.tokens import Phrase, Token

_MAX_OPEN_BOUND = 16  # The largest number that "too many" may stand for.
_OPEN_BOUND_COST = 0.02


class Parse(NamedTuple):
    """A conjunction of `statements`. See `Draft` for the other fields."""

    cost: float
    statements: tuple[RosterStatement, ...]
    is_complaint: bool = False


type Parses = Iterator[Parse]


def create_parse(cost: float, *statements: RosterStatement) -> Parse:
    return Parse(cost, statements)


@dataclass(frozen=True)
class Clause:
    """With `is_inverted`, the clause describes what must not happen."""

    phrase: Phrase
    layout: RosterLayout
    is_inverted: bool = False

    @cached_property
    def is_negated(self) -> bool:
        return (len(self.phrase.select_kinds("not without")) + self.is_inverted) % 2 == 1

    @cached_property
    def staff_mentions(self) -> list[Staff]:
        return list(dict.fromkeys(self.phrase.list_values("STAFF")))

    @property
    def staff(self) -> Indexes | None:
        return self.staff_mentions[0].members if self.staff_mentions else None

    @cached_property
    def shift_mentions(self) -> list[Shifts]:
        """The distinct mentions. Work in general counts only if no shift is named."""
        mentions = list(dict.fromkeys(self.phrase.list_values("SHIFT")))
        return [m for m in mentions if m.members != self.layout.work] or mentions

    @property
    def shifts(self) -> Indexes:
        return self.shift_mentions[0].members if self.shift_mentions else self.layout.work

    @cached_property
    def days(self) -> Indexes | None:
        if mentions := self.phrase.list_values("DAYS"):
            return mentions[0]
        return self.weekend_days if self.phrase.has_kind("weekend") else None

    @property
    def weekend_days(self) -> Indexes:
        return self.layout.select_days(SATURDAY, SUNDAY)

    @cached_property
    def span(self) -> tuple[TimeSpan | None, int]:
        """The most specific span: a total "per week over the roster" is weekly."""
        spans = self.phrase.list_values("SPAN")
        return min(spans, key=lambda span: span[0] is TimeSpan.PERIOD, default=(None, 0))

    @cached_property
    def numbers(self) -> Phrase:
        return self.phrase.select_kinds("NUM AMOUNT toomany toofew")

    @property
    def is_simple(self) -> bool:
        """Whether it has at most one mention of each kind."""
        mentions = (self.staff_mentions, self.shift_mentions, set(self.phrase.list_values("DAYS")))
        return all(len(items) <= 1 for items in (*mentions, self.numbers))

    def list_shift_sets(self) -> list[tuple[float, tuple[Indexes, ...]]]:
        """Return, with its cost, each way to apply a number to the shifts: to each, or to all."""
        if not self.shift_mentions or len(parts := self.shift_mentions[0].parts) == 1:
            return [(0, (self.shifts,))]
        is_joint = any(text in self.phrase.format_text() for text in ("combined", "together"))
        is_each = self.shift_mentions[0].is_each and not is_joint
        return [(0.7 * (not is_each), parts), (0.7 * is_each, (self.shifts,))]

    def list_bounds(self, defaults: str, scale: float = 1) -> list[tuple[float, Bounds]]:
        """Return, with its cost, each meaning of the clause's one number.

        `defaults` lists the operators that a number with no comparison may stand for, best first.
        """
        return [
            (cost, a.to_bounds(scale)) for cost, a in self._list_amounts(self.numbers[0], defaults)
        ]

    def _list_polarities(self, amount: Amount) -> list[tuple[float, Amount]]:
        """Return the literal meaning and, where an unknown word may reverse it, the opposite.

        People deny "more than 5" and demand "at most 5", and seldom the other way round.
        """
        if (opposite := amount.negate_amount()) is None:
            return [] if self.is_negated else [(0, amount)]
        is_strict = amount.comparisons[0][0] in ("<", ">")
        is_ambiguous = self.phrase.has_kind("UNKNOWN") and not self.phrase.has_kind("must need")
        if not self.is_negated:
            return [(0, amount), *[(-0.1, opposite)] * (is_strict and is_ambiguous)]
        is_limit = not (is_strict or self.is_inverted or self.phrase.has_kind("without"))
        return [(0, opposite), *[(-0.1 if is_ambiguous else 0.9, amount)] * is_limit]

    def _list_amounts(self, token: Token, defaults: str) -> list[tuple[float, Amount]]:
        phrase = self.phrase
        if token.kind in ("toomany", "toofew"):
            op, sign = ("<=", -1) if token.kind == "toomany" else (">=", 1)
            return [
                (
                    _OPEN_BOUND_COST * (_MAX_OPEN_BOUND + sign * number),
                    Amount.from_comparison(op, number),
                )
                for number in range(1, _MAX_OPEN_BOUND)
            ]
        if token.kind == "AMOUNT":
            return self._list_polarities(token.value)
        if self.is_negated:
            is_scarce = phrase.has_kind("only alone single")
            operators = [">"] if is_scarce else ["<", ">"] if self.is_inverted else ["<"]
        elif phrase.has_kind("only may") and not phrase.has_kind("need must"):
            operators = ["<=", "=="]
        else:
            operators = defaults.split()
        return [
            (0.5 * rank, Amount.from_comparison(op, token.value))
            for rank, op in enumerate(operators)
        ]
