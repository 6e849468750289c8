"""Which stored hypothesis to put to the oracle as a rule."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from acquest.methods.hypotheses.causes import Blame
from acquest.methods.hypotheses.family import Family
from acquest.methods.hypotheses.store import HypothesisStore
from acquest.methods.inquiry import Inquiry
from acquest.methods.purposes import VerifierPurpose
from acquest.methods.refinement.query_builder import QueryBuilder
from acquest.mining.candidates import list_unit_classes
from acquest.rules.bounds import LOWER, Bounds
from acquest.rules.templates.count import Count
from acquest.version_space.queries import MAX_RULE_TEXT_LENGTH, AskRule

MIN_RULE_PROBABILITY = 0.3  # A less probable rule is cheaper to test in a pool.
_MAX_UNKNOWN_ANSWERS = 3
_PROHIBITION_SHARE = 0.5  # A value that never appears implies every other rule about it.


class _Option(NamedTuple):
    family: Family
    units: tuple[int, ...]
    level_index: int
    probability: float
    new_atoms: tuple[int, ...]  # Those that a yes would adopt.
    exact_count: float  # The expected number of those that are their unit's tightest true atom.

    @property
    def value(self) -> float:
        """General, simple and probable rules come first: they may imply the others."""
        share = (0.4 * len(self.new_atoms) + self.exact_count) / len(self.family.atoms)
        candidate, level = self.family.candidate, self.family.levels[[self.level_index]]
        if (
            isinstance(candidate.template, Count)
            and candidate.mark_never_level(self.family.side, level)[0]
        ):
            share += _PROHIBITION_SHARE
        return self.probability * (0.1 + share) / (3 + self.family.cost)


class HypothesisQuerySelector:
    def __init__(self, inquiry: Inquiry, store: HypothesisStore, builder: QueryBuilder) -> None:
        self._inquiry, self._store, self._atoms, self._builder = (
            inquiry,
            store,
            store.atoms,
            builder,
        )
        self._options: dict[Family, tuple[tuple[int, float], list[_Option]]] = {}
        self.implied_atoms: set[int] = set()  # Atoms that no query can violate by themselves.

    def select_query(self, is_allowed: np.typing.NDArray[np.bool_]) -> AskRule | None:
        """Return the most valuable rule that is probable, and that no earlier answer implies."""
        atoms = self._atoms
        is_open = (
            is_allowed & (atoms.probabilities >= MIN_RULE_PROBABILITY) & ~atoms.is_refuted[:-1]
        )
        families = (atoms.families[index] for index in np.unique(atoms.family_indexes[is_open]))
        options = [option for family in families for option in self._get_options(family)]
        return self._choose_query(sorted(options, key=lambda option: -option.value), options)

    def select_explanation(self, blame: Blame) -> AskRule | None:
        """Return a rule that would explain a negative example, if one is probable enough."""
        atom, share = int(blame.atoms[0]), float(blame.shares[0])
        family, unit = self._atoms.get_family(atom), int(self._atoms.units[atom])
        if share < MIN_RULE_PROBABILITY:
            return None
        last = int(family.levels.searchsorted(self._atoms.levels[atom]))
        factor = share / self._atoms.probabilities[atom]
        options = [o for o in self._list_options(family, factor, last) if unit in o.units]
        return self._choose_query(sorted(options, key=lambda option: -option.value), [])

    def _choose_query(self, ranked: list[_Option], partners: list[_Option]) -> AskRule | None:
        answers = (a for a in reversed(self._inquiry.answers) if isinstance(a.question, AskRule))
        latest = [answer.verdict for answer, _ in zip(answers, range(_MAX_UNKNOWN_ANSWERS))]
        if latest == [None] * _MAX_UNKNOWN_ANSWERS:
            return None
        for option in ranked:
            if self.implied_atoms.issuperset(option.new_atoms):
                continue
            for bounds in self._list_bounds(option, partners):
                if (query := self._build_query(option, bounds)) and self._can_violate(option):
                    return query
        return None

    def _list_bounds(self, option: _Option, partners: list[_Option]) -> Iterator[Bounds]:
        """Yield both sides together if the other is probable too, and then the side alone."""
        family = option.family
        own = family.side * int(family.levels[option.level_index])
        for other in partners:
            is_opposite = other.family.candidate is family.candidate and other.family is not family
            if (
                is_opposite
                and other.units == option.units
                and option.probability * other.probability > 0.42
            ):
                bound = other.family.side * int(other.family.levels[other.level_index])
                yield Bounds(own, bound) if family.side == LOWER else Bounds(bound, own)
        yield Bounds.from_side(family.side, own)

    def _build_query(self, option: _Option, bounds: Bounds) -> AskRule | None:
        inquiry, candidate = self._inquiry, option.family.candidate
        spec = self._store.loader.original_specs.get(candidate.key) or candidate.build_spec(
            bounds, option.units
        )
        if len(text := spec.format_text(inquiry.vocabulary)) > MAX_RULE_TEXT_LENGTH:
            return None
        query = AskRule(
            text, spec.build_constraints(inquiry.vocabulary), VerifierPurpose.RULE, spec=spec
        )
        return query if query.constraints and not inquiry.is_asked(query) else None

    def _can_violate(self, option: _Option) -> bool:
        atoms = [atom for atom in option.new_atoms if atom not in self.implied_atoms]
        risks = np.zeros(len(self._atoms.nodes))
        for atom in self._inquiry.random.permutation(atoms)[:4].tolist():
            if self._builder.build_violation(atom, 2 if len(atoms) > 2 else 4, risks):
                return True
        self.implied_atoms.update(atoms)
        return False

    def _get_options(self, family: Family) -> list[_Option]:
        key = family.revision, self._atoms.get_trust(family)
        if family not in self._options or self._options[family][0] != key:
            self._options[family] = key, list(self._list_options(family, 1, len(family.levels) - 1))
        return self._options[family][1]

    def _list_options(self, family: Family, factor: float, last_index: int) -> Iterator[_Option]:
        """Yield, for each class of units, the tightest level that is probable on all of it.

        Probabilities are multiplied by `factor`, for a condition that the rule implies.
        """
        atoms, trust = self._atoms, self._atoms.get_trust(family)
        is_settled = np.logical_or.accumulate(atoms.is_adopted[family.atoms], axis=1)
        marginals = factor * family.combine_posteriors(family.marginals, trust)
        marginals[~family.candidate.batch.has_groups] = 1
        is_probable = marginals >= MIN_RULE_PROBABILITY
        classes, done = list_unit_classes(family.candidate.batch), set[tuple[int, ...]]()
        for index in range(last_index + 1):
            is_new = is_probable[:, index] & ~is_settled[:, index] & (family.atoms[:, index] >= 0)
            if not is_new.any():
                continue
            subsets = [units for units in classes if is_probable[list(units), index].all()]
            # Units that the examples single out form a class that no attribute names.
            is_fresh = is_new & ~(is_probable[:, index - 1] & (index > 0))
            ranked = sorted(np.flatnonzero(is_fresh).tolist(), key=lambda u: -marginals[u, index])
            counts = dict.fromkeys(
                [len(ranked), int((marginals[ranked, index] > 0.55).sum()), len(ranked) // 2, 1]
            )
            listed = [tuple(sorted(ranked[:count])) for count in counts if 0 < count <= len(ranked)]
            for units in dict.fromkeys([*subsets, *listed]):
                if units in done or not is_new[list(units)].any():
                    continue
                probability = min(1, factor * family.compute_rule_probability(units, index, trust))
                if probability >= MIN_RULE_PROBABILITY:
                    done.add(units)
                    new_atoms = tuple(int(family.atoms[u, index]) for u in units if is_new[u])
                    new = [unit for unit in units if is_new[unit]]
                    tighter = (
                        marginals[new, index - 1] / marginals[new, index] if index else np.zeros(1)
                    )
                    yield _Option(
                        family,
                        units,
                        index,
                        probability * (1 if units in subsets else 0.9),
                        new_atoms,
                        len(new) * float(1 - tighter.mean()),
                    )
