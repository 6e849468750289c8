"""Predicates, and their pending calls in a search."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from acquest.errors import AcquestError, InputError, format_suggestion, quote_value
from acquest.procedural.features import CallFeatures, describe_argument
from acquest.procedural.terms import Binding, Term, is_ground, substitute_binding

Generate = Callable[..., Iterable[tuple[Any, ...]]]
FeatureFunction = Callable[..., Mapping[str, Any]]


class PredicateError(AcquestError):
    """A predicate failed. Its own exception is the `__cause__`."""

    def __init__(self, goal: Term, binding: dict[str, Any], cause: Exception) -> None:
        values = ", ".join(f"{name} = {value!r}" for name, value in binding.items())
        where = f" where {values}" if values else ""
        super().__init__(f"{goal}{where} raised {type(cause).__name__}: {cause}")
        self.goal = goal
        self.binding = binding


@dataclass(frozen=True)
class Predicate:
    """`generate` takes the arguments, bound or not, and yields tuples of values for them.

    Each tuple is unified with the arguments: one that fits extends the binding, and one that
    does not is dropped.
    """

    name: str
    arity: int
    generate: Generate
    modes: tuple[tuple[int, ...], ...] = ((),)  # It can run once any one of these is all ground.
    features: FeatureFunction | None = None


def predicate(
    *, needs: str = "", features: FeatureFunction | None = None, name: str | None = None
) -> Callable[[Generate], Predicate]:
    """Make a generator a predicate. `needs="a b | c"` waits for a and b, or else for c."""

    def declare_predicate(generate: Generate) -> Predicate:
        predicate_name = name or generate.__name__
        parameters = list(inspect.signature(generate).parameters)
        modes = [mode.replace(",", " ").split() for mode in needs.split("|")]
        for word in (word for mode in modes for word in mode if word not in parameters):
            raise InputError(
                f"{predicate_name} has no argument {quote_value(word)}. "
                f"{format_suggestion(word, parameters)}"
            )
        mode_indexes = tuple(tuple(map(parameters.index, mode)) for mode in modes)
        return Predicate(predicate_name, len(parameters), generate, mode_indexes, features)

    return declare_predicate


class PendingCall:
    """A goal under the binding so far. It is shared between steps that do not touch it."""

    __slots__ = ("_features", "goal", "goal_index", "is_ready", "predicate")

    def __init__(self, goal_index: int, predicate: Predicate, goal: Term) -> None:
        self.goal_index = goal_index  # In the query.
        self.predicate = predicate
        self.goal = goal
        self.is_ready: bool = not (goal.variables and all(predicate.modes)) or any(
            all(is_ground(goal.args[needed]) for needed in mode) for mode in predicate.modes
        )
        self._features: CallFeatures | None = None

    def apply_binding(self, binding: Binding) -> PendingCall:
        if self.goal.variables.isdisjoint(binding):
            return self
        return PendingCall(self.goal_index, self.predicate, substitute_binding(self.goal, binding))

    @property
    def features(self) -> CallFeatures:
        if self._features is None:
            arguments = tuple(map(describe_argument, self.goal.args))
            self._features = CallFeatures(
                self.predicate.name, arguments, self._compute_custom_features()
            )
        return self._features

    def _compute_custom_features(self) -> tuple[tuple[str, str], ...]:
        if self.predicate.features is None or not self.is_ready:
            return ()
        try:
            own = self.predicate.features(*self.goal.args)
            return tuple([(name, str(value)) for name, value in own.items()])
        except AcquestError:
            raise
        except Exception as error:
            raise PredicateError(self.goal, {}, error) from error


def list_remaining_calls(
    calls: Iterable[PendingCall], completed: PendingCall, binding: Binding
) -> list[PendingCall]:
    """Return `calls` without `completed`, with `binding` applied."""
    return [call.apply_binding(binding) for call in calls if call is not completed]
