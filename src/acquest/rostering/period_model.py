"""A model applied to one period."""

from collections.abc import Iterable

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.errors import InputError
from acquest.io.tables import Roster
from acquest.model.data import ModelData
from acquest.model.deadline import DEFAULT_TIME_LIMIT, Deadline
from acquest.model.text import join_escaped_lines
from acquest.problem.periods import Period
from acquest.rostering.instance import PeriodInstance
from acquest.rostering.results import (
    Cell,
    CellChange,
    InfeasibleRosterError,
    RosterCheck,
    RosterSolution,
    RosterValues,
    format_violations,
)
from acquest.rostering.violations import format_addresses, list_violations
lazy from acquest.rostering.search import RosterSearch


class PeriodModel:
    """The rules of `model` on the dates and staff of `roster`.

    Rules on sequences and weeks continue from those of `previous` that end just before it, or
    else from the model's own history.
    """

    def __init__(
        self, model: ModelData, roster: Roster | Period, previous: Iterable[Period] = ()
    ) -> None:
        self.roster = roster if isinstance(roster, Roster) else None
        self.period = roster.period if isinstance(roster, Roster) else roster
        self._instance = instance = PeriodInstance(model, self.period, previous)
        self.problem = instance.own_timeline.problem  # On the period's own dates and staff.
        self.notes = tuple(instance.notes)
        self.has_previous = instance.has_previous  # Whether `previous` has days just before it.
        self.lacks_history = instance.lacks_history  # Whether rules need days that are unknown.
        self.fixed_values, self.choosable_values = instance.fixed_values, instance.choosable_values

    def check(self, values: RosterValues | None = None) -> RosterCheck:
        """Return the violations that `values` has however it is completed. It needs no solver."""
        return self._check_row(self._encode_grid(values))

    def solve(
        self,
        values: RosterValues | None = None,
        *,
        time_limit: float | None = DEFAULT_TIME_LIMIT,
        seed: int = 0,
    ) -> RosterSolution:
        """Fill the unassigned cells of `values`, by default the period's, for the least penalty.

        Raises `InfeasibleRosterError`, or `OutOfTime` after `time_limit` seconds with no roster.
        """
        row = self._encode_grid(values)
        return self._search_roster(self._list_allowed(row), Deadline(time_limit), seed)

    def repair(
        self,
        values: RosterValues | None = None,
        pins: Iterable[Cell] = (),
        *,
        time_limit: float | None = DEFAULT_TIME_LIMIT,
    ) -> RosterSolution:
        """Change few cells of `values`, and none in `pins` or with a fixed value. See `solve`."""
        instance, row = self._instance, self._encode_grid(values)
        variables = {instance.get_cell(v): v for v in instance.variables.ravel().tolist()}
        is_kept = instance.is_fixed[row] | (instance.history_row >= 0)
        for pin in pins:
            if pin not in variables:
                raise InputError(f"pins: the period has no cell for {pin[0]} on {pin[1]}.")
            is_kept[variables[pin]] = True
        for cell, variable in variables.items():
            is_kept[variable] |= bool(self.roster and self.roster.is_locked(*cell))
        is_allowed = self._list_allowed(np.where(is_kept, row, -1))
        return self._search_roster(is_allowed, Deadline(time_limit), 0, row)

    def fill(self, values: RosterValues) -> bytes:
        """Return the roster's document with `values` in its cells."""
        if self.roster is None:
            raise InputError("this period has no sheet to fill. Pass a Roster to PeriodModel.")
        return self.roster.fill(values, overwrite=True)

    def _encode_grid(self, values: RosterValues | None) -> IntArray:
        return self._instance.encode_grid(self.period.values if values is None else values)

    def _check_row(self, row: IntArray) -> RosterCheck:
        instance = self._instance
        degrees = instance.compute_degrees(row)
        weights = np.array([rule.weight or 0 for rule in instance.rules], dtype=np.int64)
        return RosterCheck(
            tuple(list_violations(instance, row, degrees, self.roster)),
            int(degrees @ weights[instance.rule_indexes]),
            int((row[instance.variables] < 0).sum()),
        )

    def _list_allowed(self, row: IntArray) -> BoolArray:
        """Return the values that each variable may take, given those that `row` assigns."""
        instance, array = self._instance, self._instance.array
        is_allowed = np.ones((len(row), len(array.values)), dtype=bool)
        dates, first, last = array.axes[1].dates, self.period.dates[0], self.period.dates[-1]
        is_known = (instance.history_row[array.variable_indexes] >= 0).any(axis=0)
        is_known |= [first <= date <= last for date in dates]
        if array.blank_value is not None:  # Whoever a sheet omits on a date does not work then.
            is_rest = instance.is_fixed | (np.array(array.values) == array.blank_value)
            is_allowed[array.variable_indexes[:, is_known]] = is_rest
        is_allowed[instance.variables] = ~instance.is_fixed
        if roster := self.roster:
            values = [instance.get_value(index) for index in range(len(array.values))]
            for variable in instance.variables[row[instance.variables] < 0].tolist():
                cell = instance.get_cell(variable)
                is_allowed[variable] &= [roster.can_write(*cell, value) for value in values]
                if not is_allowed[variable].any():
                    raise InputError(f"{self.period.source}: no value can be written for {cell}.")
        is_allowed[row >= 0] = np.eye(len(array.values), dtype=bool)[row[row >= 0]]
        return is_allowed

    def _search_roster(
        self, is_allowed: BoolArray, deadline: Deadline, seed: int, original: IntArray | None = None
    ) -> RosterSolution:
        instance = self._instance
        search = RosterSearch(instance, is_allowed, deadline, seed, original)
        row, is_finished = search.find_roster()
        if row is None:
            raise self._explain_conflict(search) if is_finished else deadline.build_error()
        values, changes = instance.decode_row(row), []
        if original is not None:
            is_changed = ((original >= 0) & (original != row))[instance.variables]
            for variable in instance.variables[is_changed].tolist():
                cell = instance.get_cell(variable)
                old, new = (instance.get_value(own[variable]) for own in (original, row))
                address = format_addresses([cell], self.roster) if self.roster else ""
                changes.append(CellChange(cell, old, new, address))
        return RosterSolution(values, self.check(values), is_finished, tuple(changes))

    def _explain_conflict(self, search: RosterSearch) -> InfeasibleRosterError:
        rule_indexes, rules = search.find_conflict(), self._instance.rules
        all_violations = self._check_row(search.given_row).violations
        if violations := [v for v in all_violations if v.rule_index in rule_indexes]:
            lines = ["No roster exists, since cells that must stay break these rules:"]
            lines += format_violations(violations)
        else:
            lines = ["No roster with these staff and given cells keeps all of these rules:"]
            lines += [f"  Rule {index + 1}: {rules[index].text}" for index in rule_indexes]
        lines.append("Change the given cells, or make one of the rules soft.")
        cells = (cell for violation in violations for cell in violation.cells)
        return InfeasibleRosterError(join_escaped_lines(lines), rule_indexes, cells)
