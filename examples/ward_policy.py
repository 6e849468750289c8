"""The ward's rules as ordinary code: the kind of checker that acquest can turn into a model."""

from itertools import combinations, product

EARLY, LATE, NIGHT = range(3)


def list_cells(day, *shifts):
    return list(product([day], shifts, range(2)))


def fault(roster):
    """The cells of some rule that the roster breaks, or None. Blank cells break nothing."""

    def get_nurse(cell):
        day, shift, seat = cell
        return roster[day][shift][seat]

    for day in range(len(roster)):
        for cell in list_cells(day, NIGHT):
            if get_nurse(cell) == "Ana":
                return [cell]
        pairs = list(combinations(list_cells(day, EARLY, LATE, NIGHT), 2))
        if day > 0:
            pairs += product(list_cells(day - 1, NIGHT), list_cells(day, EARLY))
        for first, second in pairs:
            if get_nurse(first) is not None and get_nurse(first) == get_nurse(second):
                return [first, second]
    return None
