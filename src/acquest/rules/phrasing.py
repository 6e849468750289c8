"""Format a relation as text, falling back to a formula over the variable names."""

from collections.abc import Sequence

from acquest.problem.attribute_relations import AttributeTest
from acquest.problem.expressions import COMPARISONS, Call, Constraint, Expr, Name, Var, make_call
from acquest.problem.printing import format_expression
from acquest.problem.value_types import is_categorical
from acquest.problem.variables import Vocabulary
from acquest.rules.forms import find_attribute_test
from acquest.rules.wording import (
    format_count,
    format_value_ranges,
    format_variable_name,
    join_words,
    quote_padded,
)

_AMOUNT = {
    "==": "exactly", "!=": "not", "<": "less than", "<=": "at most", ">": "more than",
    ">=": "at least",
}  # fmt: skip
_VERB = {op: f"is {words}" for op, words in _AMOUNT.items()} | {
    "==": "is the same as",
    "!=": "differs from",
}
_OPPOSITE = {
    "==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "in": "not in",
    "not in": "in",
}  # fmt: skip


def format_constraint_clause(
    constraint: Constraint, vocabulary: Vocabulary, names: Sequence[str] = ()
) -> str:
    """Return a clause. `names` overrides the labels of the variables."""
    names = names or [format_variable_name(variable, vocabulary) for variable in constraint.scope]
    return _ClauseFormatter(constraint.scope, vocabulary, names).format_clause(constraint.relation)


def format_term(term: Expr, scope: Sequence[int], vocabulary: Vocabulary) -> str:
    """Return a quantity over the positions of `scope`: "the gap between a and b"."""
    names = [format_variable_name(variable, vocabulary) for variable in scope]
    return _ClauseFormatter(scope, vocabulary, names).format_term(term)


def format_verb(constraint: Constraint, vocabulary: Vocabulary) -> str | None:
    """Return the text between the two variable names, such as "is at least 3 less than"."""
    if test := find_attribute_test(constraint.relation, constraint.scope[0], vocabulary):
        return _format_attribute_verb(test)
    match constraint.relation:
        case Call(op, (Var(0), Var(1))) if op in _VERB:
            return _VERB[op]
        case Call(op, (Call("+", (Var(0), int(k))), Var(1))) if op in ("==", "<=", "<") and k > 0:
            return f"is {_AMOUNT[op.replace('<', '>')]} {k} less than"
        case Call(op, (Call("abs", (Call("-", (Var(0), Var(1))),)), int(k))) if op in _AMOUNT:
            return f"is {'not exactly' if op == '!=' else _AMOUNT[op]} {k} away from"
        case Call("==" | "!=" as op, (Call("//", (Var(0), int(k))), Call("//", (Var(1), m)))) if (
            k == m and k > 1
        ):
            bands = format_value_bands(k, constraint.scope[0], vocabulary)
            return f"is in the same {bands} as" if op == "==" else f"is in another {bands} than"
    return None


def choose_quantifier(verb: str) -> str:
    """After a negation, "every" would be misread."""
    return "any" if " not " in verb else "every"


def format_value_bands(width: int, variable: int, vocabulary: Vocabulary) -> str:
    """What `x // width` tells: "band of 6 values (0 to 5, 6 to 11, ...)"."""
    low = vocabulary.domain(variable)[0] // width * width
    bands = f"{low} to {low + width - 1}, {low + width} to {low + 2 * width - 1}, ..."
    return f"band of {width} values ({bands})"


def _format_attribute_verb(test: AttributeTest) -> str:
    if test.arity == 1:
        if isinstance(test.value, bool):
            return f"is {'' if test.value == (test.kind == 'has') else 'not '}{test.attribute}"
        return f"{'has' if test.kind == 'has' else 'does not have'} {test.attribute} {test.value}"
    return {
        "same": f"has the same {test.attribute} as",
        "different": f"is not of the same {test.attribute} as",
        "not both": f"is not {test.attribute} together with",
        "paired": f'is paired under "{test.attribute}" with',
        "unpaired": f'is not paired under "{test.attribute}" with',
    }[test.kind]


class _ClauseFormatter:
    def __init__(self, scope: Sequence[int], vocabulary: Vocabulary, names: Sequence[str]) -> None:
        self.scope, self.vocabulary, self.names = scope, vocabulary, names
        self.named = [vocabulary.get_array(variable).is_categorical for variable in scope]

    def format_clause(self, expression: Expr, nested: bool = False) -> str:
        own = Constraint.from_expression(expression)
        constraint = Constraint(own.relation, tuple(self.scope[position] for position in own.scope))
        if len(own.scope) in (1, 2) and (words := format_verb(constraint, self.vocabulary)):
            first, *second = (self.names[position] for position in own.scope)
            return " ".join([first, words, *second])
        match expression:
            case Call("and" | "or", _):
                return (
                    f"({self._format_compound(expression)})"
                    if nested
                    else self._format_compound(expression)
                )
            case Call("not", (Call(op, args),)) if op in _OPPOSITE:
                return self.format_clause(Call(_OPPOSITE[op], args))
            case Call("not", (Call(_, _) as inner,)):
                words = f"it is not true that {self.format_clause(inner, nested=True)}"
                return f"({words})" if nested else words
            case Call("alldifferent", items):
                return f"{self._format_list(items)} all differ"
            case Call("in" | "not in" as op, (item, *choices)):
                return self._format_choice(item, choices, op == "in")
            case Call(op, (left, right)) if op in COMPARISONS:
                return self._format_comparison(op, left, right)
        return self._format_formula(expression)

    def _format_compound(self, expression: Call) -> str:
        match expression:
            case Call(
                "or", (Call("==" | "!=" as op, (Var(position) as variable, int(value))), then)
            ):
                others = [v for v in self.vocabulary.domain(self.scope[position]) if v != value]
                if op == "!=" or len(others) == 1:
                    condition = make_call("==", variable, value if op == "!=" else others[0])
                    conclusion = self.format_clause(then, nested=True)
                    return f"if {self.format_clause(condition)}, then {conclusion}"
        clauses = f", {expression.op} ".join(
            self.format_clause(part, nested=True) for part in expression.args
        )
        return f"either {clauses}" if expression.op == "or" else clauses

    def _format_choice(self, item: Expr, choices: Sequence[Expr], among: bool) -> str:
        values = sorted(choice for choice in choices if isinstance(choice, int))
        if isinstance(item, Var) and values and len(values) == len(choices):
            variable = self.scope[item.variable_index]
            if self.vocabulary.get_array(variable).value_set.issuperset(values):
                return self._format_membership(
                    item, format_value_ranges(values, variable, self.vocabulary), among
                )
        return self._format_membership(
            item, [self.format_term(choice, item) for choice in choices], among
        )

    def _format_membership(self, item: Expr, options: list[str], among: bool) -> str:
        if among or len(options) < 2:
            choice = join_words(options, "or") or "in an empty list"
            return f"{self.format_term(item)} is {'' if among else 'not '}{choice}"
        return f"{self.format_term(item)} is neither {join_words(options, 'nor')}"

    def _format_comparison(self, op: str, left: Expr, right: Expr) -> str:
        match left, right:
            case Call("count", (first, *rest, int(value))), int(times):
                amount = f"{_AMOUNT[op]} {format_count(times, 'time')}"
                amount = f"other than {format_count(times, 'time')}" if op == "!=" else amount
                where = self._format_list([first, *rest])
                return f"the value {self.format_term(value, first)} appears {amount} among {where}"
            case Call("%", (dividend, divisor)), 0 if op in ("==", "!="):
                verb = "is" if op == "==" else "is not"
                return (
                    f"{self.format_term(dividend)} {verb} a multiple of {self.format_term(divisor)}"
                )
            case _, int() if op in ("==", "!="):
                verb = "is" if op == "==" else "is not"
                return f"{self.format_term(left)} {verb} {self.format_term(right, left)}"
        return f"{self.format_term(left, right)} {_VERB[op]} {self.format_term(right, left)}"

    def format_term(self, expression: Expr, beside: Expr = 0) -> str:
        """A constant is a name if it stands `beside` one."""
        match expression:
            case int() if isinstance(expression, Name) or is_categorical(beside, self.named):
                known = 0 <= expression < len(self.vocabulary.value_names)
                return quote_padded(
                    self.vocabulary.value_names[expression] if known else int(expression)
                )
            case Call("abs", (Call("-", (Var() as first, Var() as second)),)):
                return f"the gap between {self._format_list([first, second])}"
            case Call("sum" | "min" | "max" as op, items) if all(isinstance(i, Var) for i in items):
                noun = {"sum": "sum", "min": "least", "max": "greatest"}[op]
                return f"the {noun} of {self._format_list(items)}"
        return self._format_formula(expression)

    def _format_list(self, items: Sequence[Expr]) -> str:
        return join_words(self.format_term(item) for item in items)

    def _format_formula(self, expression: Expr) -> str:
        # "row 1 + 2" would be misread.
        names = [f"({n})" if " " in n and not n.endswith(")") else n for n in self.names]
        bare = self.names if isinstance(expression, Var) else names
        return format_expression(expression, bare, self.named, self.vocabulary.value_names)
