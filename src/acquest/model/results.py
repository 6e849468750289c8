"""Result types of the solution search."""

from dataclasses import dataclass, field
from typing import NamedTuple

from acquest.model.text import join_escaped_lines
from acquest.problem.examples import Example, NestedAssignment
from acquest.problem.variables import Value, Vocabulary
from acquest.rules.wording import format_count, format_variable_name


class SolutionList(list[NestedAssignment]):
    """Distinct solutions. `finished` is false after a timeout: more or better ones may exist."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.examples: list[Example] = []
        self.objectives: list[
            float
        ] = []  # One per solution, best first, if there was an objective.
        self.finished = True
        self._vocabulary = vocabulary
        self._seen: set[Example] = set()

    def add_solution(self, example: Example) -> None:
        if example not in self._seen:
            self._seen.add(example)
            self.examples.append(example)
            self.append(example.plan(self._vocabulary))


class ValueChange(NamedTuple):
    cell: str
    old: Value
    new: Value


@dataclass(frozen=True)
class Repair:
    """`nearest` is whether the Hamming distance on the assigned variables is proved minimal."""

    original: Example
    example: Example
    nearest: bool
    vocabulary: Vocabulary = field(repr=False)

    @property
    def plan(self) -> NestedAssignment:
        return self.example.plan(self.vocabulary)

    @property
    def changes(self) -> list[ValueChange]:
        vocabulary = self.vocabulary
        return [
            ValueChange(
                format_variable_name(variable, vocabulary),
                vocabulary.decode_value(vocabulary.get_array(variable), old),
                vocabulary.decode_value(vocabulary.get_array(variable), self.example[variable]),
            )
            for variable, old in self.original.items()
            if self.example[variable] != old
        ]

    def __str__(self) -> str:
        changes, blanks = self.changes, len(self.example) - len(self.original)
        heading = f"Change {format_count(len(changes), 'cell')}" if changes else "Change nothing"
        heading += f", and fill {format_count(blanks, 'blank')}." if blanks else "."
        if not self.nearest:
            heading += " The time ran out, so fewer changes may be enough."
        return join_escaped_lines(
            [heading, *(f"  {cell}: {old} -> {new}" for cell, old, new in changes)]
        )
