"""The paper's shallow description of a call: its list (4), for any number of arguments."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from acquest.procedural.terms import Term, Variable

NOT_APPLICABLE = "n/a"
FUTURE = "?"  # The functor of a value that an earlier call of a planned order will bind.
MAX_ATOM_LENGTH = 20

Argument = tuple[str, str, int]  # Status (S), functor (F), top-level unbound variables (V).


class CallFeatures(NamedTuple):
    predicate: str
    arguments: tuple[Argument, ...]
    own: tuple[tuple[str, str], ...] = ()  # What the predicate adds.

    @property
    def mode(self) -> str:
        """The predicate and what is unbound: `holds(+, size/2)`, or `target(-, +)`."""
        marks = (
            "-" if status == "unbound" else f"{functor}/{count}" if count else "+"
            for status, functor, count in self.arguments
        )
        return f"{self.predicate}({', '.join(marks)})"

    @property
    def is_open(self) -> bool:
        return any(count or status == "unbound" for status, _, count in self.arguments)

    def to_dict(self) -> dict[str, str]:
        """By the paper's names. A feature that is left out is "n/a"."""
        named = {"predicate": self.predicate, "arity": str(len(self.arguments))}
        for number, argument in enumerate(self.arguments, 1):
            named |= {f"X{number}{letter}": str(value) for letter, value in zip("SFV", argument)}
        return dict(self.own) | named

    def filter_compatible(self, kinds: Iterable[CallFeatures]) -> list[CallFeatures]:
        """Return those of `kinds`, all of this mode, that match this planned call's functors."""
        for position, (_, functor, _) in enumerate(self.arguments):
            if functor != FUTURE:
                kinds = [kind for kind in kinds if kind.arguments[position][1] == functor]
        return list(kinds)

    def is_looser_than(self, other: CallFeatures) -> bool:
        """Whether binding more of this call could give `other`."""
        if (self.predicate, len(self.arguments)) != (other.predicate, len(other.arguments)):
            return False
        return all(
            a[0] == "unbound" or (b[0] == "bound" and b[2] <= a[2] and (not a[2] or a[1] == b[1]))
            for a, b in zip(self.arguments, other.arguments)
        )


def describe_argument(term: Any) -> Argument:
    """Unlike in the paper, a number's functor is its type: keys would make a branch each."""
    kind = type(term)
    if kind is Variable:
        return "unbound", NOT_APPLICABLE, 0
    if kind is Term:
        return "bound", term.functor, list(map(type, term.args)).count(Variable)
    if kind is tuple:
        return "bound", "list", list(map(type, term)).count(Variable)
    return "bound", term if kind is str and len(term) <= MAX_ATOM_LENGTH else kind.__name__, 0
