"""Reduce arithmetic in words to TERM tokens, and clear away the words that carry no logic."""

from acquest.text.amounts import create_amount_token, reduce_amounts
from acquest.text.general.lexicon import TermText
from acquest.text.tokens import Phrase, Token

TERM_LIST = "TERM (?: comma TERM)* comma? and TERM"
_OPERAND = "[TERM NUM]"
_SYMBOLS = {"plus": "+", "minus": "-", "times": "*", "divided": "//", "modulo": "%"}


def format_operand(token: Token) -> str:
    return token.value.text if token.kind == "TERM" else repr(token.value)


def reduce_terms(phrase: Phrase) -> Phrase:
    """Numbers with a comparison become AMOUNT tokens, once they are no part of a term."""
    phrase = (
        phrase.replace_pattern("non", "not")
        .replace_pattern("zero", lambda _: Token("NUM", "zero", 0))
        .replace_pattern("positive", lambda _: create_amount_token(">", Token("NUM", "", 0)))
        .replace_pattern("negative", lambda _: create_amount_token("<", Token("NUM", "", 0)))
        .replace_pattern(
            "on (?! [a cell]* [VALUE TERM NUM NOUN UNKNOWN INDEX])",
            lambda m: Token("true", "on") if m[0].text.casefold() == "on" else None,
        )
        .replace_pattern(
            "(?<= [TERM NUM]) UNKNOWN (?= [TERM NUM])",
            lambda m: Token("times") if m[0].text == "x" else None,
        )
        .drop_kinds("a cell NOUN UNKNOWN strictly row column past")
        .replace_pattern("lessthan (?= VALUE)", "with")  # "under Windows"
        .replace_pattern("otherthan | (?<= TERM) except (?= [VALUE NUM true false null])", "not")
        .replace_pattern("equal (?= [VALUE NUM true false null] (?! [plus minus times]))", "")
        .replace_pattern("^ (.+) ([VALUE TERM]) only $", _reduce_trailing_only)
        .replace_pattern(
            "^ use? ([TERM VALUE]+) (TERM) must $", "1 requires 2"
        )  # "makes x mandatory"
        .replace_pattern("(NUM) toofew", "morethan 1")
        .replace_pattern("(NUM) toomany", "lessthan 1")
        .replace_pattern("^ not (?= TERM [must may]* not)", "null")  # "No penalty is not allowed"
        .replace_pattern("after (?= NUM)", "morethan")
        .replace_pattern("before (?= NUM)", "lessthan")
        .replace_pattern("(?: both | together) true or both false | both or not $", "together")
        .replace_pattern("(NUM) between (TERM) and (TERM)", _reduce_gap)
    )
    while (reduced := _reduce_operations(phrase)) != phrase:
        phrase = reduced
    # "There are at least two seats between A and B" leaves its comparison in front.
    return reduce_amounts(
        phrase.replace_pattern("^ ([atleast atmost exactly]) (TERM TERM) (NUM apart)", "2 1 3")
    )


def _reduce_trailing_only(_: Phrase, subject: Phrase, context: Phrase) -> tuple[Token, ...] | None:
    """Such as "msvc is Windows only"."""
    if not subject.has_kind("TERM VALUE") or subject[-1].kind in ("or", "and"):
        return None
    return (
        *subject.replace_pattern("[for on with in] $", ""),
        Token("only"),
        Token("with"),
        *context,
    )


def _reduce_gap(_: Phrase, number: Phrase, first: Phrase, second: Phrase) -> tuple[Token, ...]:
    """With two seats between them, two guests are three apart."""
    return (*first, *second, number[0]._replace(value=number[0].value + 1), Token("apart"))


def _reduce_operations(phrase: Phrase) -> Phrase:
    """Reduce only the operations that bind most tightly."""

    def join_operands(match: Phrase, symbol: str, form: str = "({})") -> Token | None:
        operands = match.select_kinds("TERM NUM")
        if not operands.has_kind("TERM"):
            return None
        text = form.format(f" {symbol} ".join(map(format_operand, operands)))
        return Token("TERM", match.format_text(), TermText(text))

    def reduce_binary(match: Phrase) -> Token | None:
        return join_operands(match, _SYMBOLS[match[1].kind])

    rules = (
        ("open TERM close", lambda m: m[1]),
        ("TERM squared", lambda m: join_operands(Phrase((m[0], m[0])), "*")),
        ("double TERM", lambda m: join_operands(m, "", "(2 * {})")),
        ("half TERM", lambda m: join_operands(m, "", "({} // 2)")),
        (f"product of? {TERM_LIST} | {TERM_LIST} must? product", lambda m: join_operands(m, "*")),
        (f"{_OPERAND} [times divided modulo] {_OPERAND}", reduce_binary),
        (f"{_OPERAND} [plus minus] {_OPERAND}", reduce_binary),
        (f"sum of? {TERM_LIST} | {TERM_LIST} together? must? sum", lambda m: join_operands(m, "+")),
        ("difference [between of] TERM and TERM", lambda m: join_operands(m, "-", "abs({})")),
        (
            f"{TERM_LIST} together "
            "(?= [must may not]* [atmost atleast morethan lessthan over NUM])",
            lambda m: join_operands(m, "+"),
        ),
        (
            f"({TERM_LIST}) ([must may]* not) (sum)",
            lambda _, terms, modal, total: (*terms, *total, *modal),
        ),
    )
    for pattern, replacement in rules:
        if (reduced := phrase.replace_pattern(pattern, replacement)) != phrase:
            return reduced
    return phrase
