"""What a grammar returns: rules with a cost, before any example has been consulted."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from acquest.rules.bounds import Bounds
from acquest.rules.spec import RuleSpec

_MAX_COMBINED_COUNT = 6


class ReadingDraft(NamedTuple):
    """A conjunction of `specs`. A lower `cost` is a more natural reading.

    With `is_complaint`, the sentence was read as a description of the rejected example, so the
    draft applies only if that example violates it.
    """

    cost: float
    specs: tuple[RuleSpec, ...]
    is_complaint: bool = False


def combine_drafts(
    first: Iterable[ReadingDraft], second: Iterable[ReadingDraft]
) -> list[ReadingDraft]:
    """Return the cheapest conjunctions of one draft from each."""
    drafts = (
        ReadingDraft(
            a.cost + b.cost, merge_bounds((*a.specs, *b.specs)), a.is_complaint or b.is_complaint
        )
        for a, b in itertools.product(first, list(second))
    )
    return sorted(drafts, key=lambda draft: (draft.is_complaint, draft.cost))[:_MAX_COMBINED_COUNT]


def merge_bounds(specs: Iterable[RuleSpec]) -> tuple[RuleSpec, ...]:
    """Make one rule of those that bound the same feature."""
    merged: dict[object, RuleSpec] = {}
    for spec in specs:
        earlier = merged.get(key := (spec.selector, spec.template), spec).bounds
        lows = [low for low in (earlier.low, spec.bounds.low) if low is not None]
        highs = [high for high in (earlier.high, spec.bounds.high) if high is not None]
        bounds = Bounds(max(lows, default=None), min(highs, default=None))
        merged[key] = replace(spec, bounds=bounds)
    return tuple(merged.values())
