"""The words of logic, arithmetic and grids, and the names of one problem."""

import re
from collections import Counter
from typing import NamedTuple

from acquest.problem.variables import Vocabulary
from acquest.text.keywords import KeywordTable
from acquest.text.lexicon import Lexicon
from acquest.text.words import split_words

TRUE_LABELS = frozenset(["true", "on", "yes", "y", "enabled", "enable", "1"])
FALSE_LABELS = frozenset(["false", "off", "no", "n", "disabled", "disable", "0"])
NULL_LABELS = frozenset(["none", "null", "nil"])

_EXPANSIONS = {
    "max": ("maximum", "maximum number of"),
    "min": ("minimum", "minimum number of"),
    "n": ("number of",),
    "num": ("number of",),
}

GENERAL_KEYWORDS: KeywordTable = {
    "not": """unsupported, rejected, reject, unavailable, pointless, meaningless, useless, refuse,
        ignored, no sense, makes no sense, !, nothing, nowhere, free of""",
    "not someone": "nobody, no one",
    "true": """true, enabled, enable, yes, turned on, turn on, switched on, switch on, active,
        activated, activate, selected, chosen, present, ticked, checked, included""",
    "false": """false, off, disabled, disable, turned off, turn off, switched off, switch off,
        inactive, deactivated, deactivate, deselected, absent, unchecked""",
    "null": "none, null, nil, unset, omitted, unspecified, left out, left unset",
    "set": "set, specified, specify, provided, supplied, defined, given",
    "use": "use, used, using, choose, pick, select, pass, passed, passing, run, running",
    "iff": """iff, if and only if, exactly when, precisely when, when and only when, if but only if,
        just when, equivalent to, if and only when""",
    "viceversa": "vice versa, the other way round, the other way around, conversely",
    "requires": """require, requiring, need, imply, implies, depend on, dependent on, force, entail,
        demand, mean, means that, necessitate, presuppose, call for, rely on, pull in, expect""",
    "requiredby": """required by, required for, needed for, needed by, necessary for, implied by,
        prerequisite for, prerequisite of, forced by, required with, mandatory for""",
    "must": "required, needed, necessary",
    "excludes": """exclude, conflict with, conflict, incompatible with, incompatible, clash with,
        clash, mutually exclusive, mutually exclusive with, exclusive, exclusive with, rule out,
        preclude, in conflict with, forbids, prevents, prohibits, disallows""",
    "supports": "support, accept, handle, implement, offer, understand, allows, permits",
    "with": """supported by, supported with, supported for, supported on, supported in,
        compatible with, combined with, together with, along with, in combination with, paired with,
        mixed with, go with, apply to, applies to, in conjunction with, at the same time as, w /""",
    "may": """supported, available, work, compatible, make sense, apply, applicable, implemented,
        offered, exist, meaningful, useful, matter""",
    "together": "combine, combined, combination, combination of, mix, combo, at the same time",
    "else": "else, otherwise, or else",
    "equal": "equal, equal to, =, ==, match, same as, identical to, coincide, agree, constant",
    "not equal": "!=, <>",
    "different": """differ from, different from, different to, different than, distinct from,
        differently, all different, alldifferent, permutation, pairwise different,
        pairwise distinct""",
    "repeat": """repeat, repeated, repetition, duplicate, duplicated, recur, reuse, reused, dupe,
        double up, repeating""",
    "same": """share, sharing, shared, common, alike, as many, equally many, equal number of,
        equal numbers of, same number of, as often""",
    "plus": "+, plus, added to",
    "minus": "-, minus",
    "times": "time, *, multiplied by, occurrence, copy",
    "divided": "/, divided by, / /",
    "modulo": "%, mod, modulo",
    "half": "half, half of",
    "double": "double",
    "squared": "squared",
    "sum": """sum, total, add up, add up to, add to, sum to, sum up to, summed, added together,
        added, in total, come to, amount to, total up to, totalling, totaling""",
    "product": "product, multiply to, multiplied together, multiplied",
    "difference": "difference, distance, gap, interval, spacing",
    "multiple": "multiple of, divisible by, evenly divisible by, multiples of",
    "divides": "divide, divisor of, factor of, divide into",
    "even": "even",
    "odd": "odd",
    "positive": "positive",
    "negative": "negative",
    "not negative": "nonnegative",
    "not equal zero": "nonzero",
    "non": "non",
    "power": "power of 2",
    "apart": "apart, away, away from, apart from each other, separated",
    "within": "within",
    "adjacent": """adjacent, adjacent to, next to, beside, neighbour, neighbor, neighbouring,
        neighboring, side by side, touch, touching, next door, next door to, adjoining, border,
        bordering, connected, linked, joined""",
    "directly": "immediately, directly, straight, just to the, right next",
    "before": "left of, earlier, in front of, west of, on the left of, to the left",
    "after": "right of, later, behind, east of, on the right of, to the right",
    "directly after": "right after, just after",
    "directly before": "right before, just before",
    "previous": """previous, predecessor, one before, 1 before it, preceding 1, the one before,
        the last one""",
    "next": "next, successor, 1 after it, following 1, the one after",
    "increasing": """increasing, increase, ascending, ascend, rising, rise, grow, go up, sorted,
        ordered, in order, smallest to largest, low to high, lowest to highest, get bigger,
        get larger""",
    "decreasing": """decreasing, decrease, descending, descend, falling, go down, shrink,
        largest to smallest, high to low, highest to lowest, get smaller""",
    "not decreasing": "nondecreasing",
    "not increasing": "nonincreasing",
    "strictly": "strictly, strict",
    "morethan": "bigger, larger, greater, higher",
    "lessthan": "smaller, lower",
    "atleast": "at least as large as, at least as big as, at least as high as, at least as many as",
    "atmost": "at most as large as, at most as big as, fit in, fit within, fit into",
    "inline": "in a row",
    "row": "row, horizontal, horizontally, line, rank",
    "column": "column, col, vertical, vertically, file",
    "block": """block, box, subgrid, sub grid, region, quadrant, subsquare, sub square,
        little square, small square, mini grid, little grid, small grid""",
    "diagonal": "diagonal, diagonally",
    "main": "main, long, principal, leading",
    "anti diagonal": """antidiagonal, anti diagonal, secondary diagonal, other diagonal,
        counter diagonal""",
    "corner": "corner",
    "top": "top, upper, topmost, uppermost",
    "bottom": "bottom, bottommost",
    "left": "left, leftmost, far left",
    "right": "right, rightmost, far right",
    "middle": "middle, centre, center, central",
    "last": "last, final",
    "attack": "attack, threaten, capture",
    "each cell": "everything, everyone, everybody, everywhere",
    "cell": """cell, square, entry, number, digit, value, element, item, symbol, variable, integer,
        position, field, option, flag, parameter, setting, argument, letter, colour, color,
        place""",
    "end": "end, either end, 1 end, 1 of the ends, edge",
    "entirely": "entirely, completely, wholly, totally, fully, full of",
    "requires false": "disables, turns off, switches off",
    "fails": """fail, failed, crash, error, raise, throw, break, broken, exception, segfault, abort,
        blow up, hang""",
    "startwith": "start with, begin with, start at, begin at",
    "endwith": "end with, finish with",
    "except": "outside, outside of",
    "by": "by",
    "single": "a single, single",
    "": """contain, hold, include, appear, occur, show up, sit, seated, live, stand, located,
        placed, scheduled, held, happen, somewhere, anywhere, whole, entire, overall, altogether,
        other, each other, 1 another, another, order, pair, pair of, pairwise, evenly, absolute,
        grid, board, puzzle, build, mode, built, orthogonally, filled, fill, than, become, got,
        turn, switch, lie, range, size, leave, start, begin, read, reading, from left to right,
        left to right, from top to bottom, top to bottom, assigned, receive, following, 1s own,
        up down, take, occupy""",
}


class TermText(NamedTuple):
    """An expression as `text`. `variable` is set if it is one variable."""

    text: str
    variable: int | None = None


class Noun(NamedTuple):
    """The name of an array, of an axis, or of both."""

    array: str | None
    axis: str | None


def create_term(variable: int, vocabulary: Vocabulary) -> TermText:
    return TermText(vocabulary.format_reference(variable), variable)


def build_general_lexicon(vocabulary: Vocabulary) -> Lexicon:
    lexicon = Lexicon(GENERAL_KEYWORDS)
    arrays = vocabulary.arrays
    axes = {axis.name: axis for array in arrays.values() for axis in array.axes}
    for name in dict.fromkeys([*arrays, *axes]):
        if name in arrays and not arrays[name].axes:
            lexicon.add_name(
                name, "TERM", create_term(arrays[name].start_index, vocabulary), is_strong=True
            )
        else:
            lexicon.remove_keywords(name)
            noun = Noun(name if name in arrays else None, name if name in axes else None)
            lexicon.add_name(name, "NOUN", noun, is_strong=True)
    for axis in axes.values():
        for index, label in enumerate(axis.labels or ()):
            lexicon.add_name(label, "INDEX", (axis.name, index))
    special_labels = TRUE_LABELS | FALSE_LABELS | NULL_LABELS
    for array in arrays.values():
        for code in array.values if array.is_categorical else ():
            label = vocabulary.format_value(array, code)
            if label.casefold() not in special_labels or len(label) == 1:
                lexicon.add_name(label, "VALUE", label)
    _add_attribute_names(lexicon, vocabulary)
    _add_short_names(lexicon, vocabulary)
    return lexicon


def _add_attribute_names(lexicon: Lexicon, vocabulary: Vocabulary) -> None:
    for axis, table in vocabulary.axis_attributes.items():
        for name in table.pairs:
            lexicon.add_name(name, "PAIRS", (axis, name), is_strong=True)
        for attribute in table.attributes:
            for value in table.group_by_attribute(attribute):
                if value is True:
                    lexicon.add_name(attribute, "CLASS", (axis, attribute, value), is_strong=True)
                elif value is not False:
                    lexicon.add_name(attribute, "ATTRIBUTE", (axis, attribute), is_strong=True)
                    for name in (f"{attribute} {value}", str(value)):
                        lexicon.add_name(name, "CLASS", (axis, attribute, value))


def _add_short_names(lexicon: Lexicon, vocabulary: Vocabulary) -> None:
    """`ssl` stands for `use_ssl`, and "iterations" for `svc.max_iter`, if for no other."""
    prefix = r"^(.*(\.|__))?((use|enable|with|is|has|num|n)[-_])?"
    names = {
        array.start_index: re.sub(prefix, "", name, flags=re.IGNORECASE)
        for name, array in vocabulary.arrays.items()
        if not array.axes
    }
    counts = Counter(names.values())
    for variable, name in names.items():
        if counts[name] == 1:
            lexicon.add_name(name, "TERM", create_term(variable, vocabulary))
    endings = {
        v: words[-1].text for v, name in names.items() if len(words := split_words(name)) > 1
    }
    for variable, ending in endings.items():
        if len(ending) > 2 and list(endings.values()).count(ending) == 1:
            lexicon.add_name(ending, "TERM", create_term(variable, vocabulary))
    for variable in names:
        name = vocabulary.get_array(variable).name
        lexicon.add_abbreviations(name)
        first, *others = [word.key for word in split_words(name)] or [""]
        for expansion in _EXPANSIONS.get(first, ()) if others else ():
            lexicon.add_name(
                " ".join([expansion, *others]), "TERM", create_term(variable, vocabulary)
            )
