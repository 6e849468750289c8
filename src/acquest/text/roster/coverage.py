"""Decide whether a clause states a rule, and whether its unknown words may be ignored."""

from acquest.text.tokens import Phrase

_CONTENT = """SHIFT NUM AMOUNT DAYS weekend inrow except unless if toomany toofew only forward
    viceversa"""
_CONTENT_PATTERN = """STAFF .* [with shift work need] | together | same | apart | different | double
    | contract | shift .* [STAFF someone need] | someone .* [shift work] | single .* [shift day]"""
_NORMATIVE = "must may need AMOUNT only everyone each not without someone inrow SPAN forward"
_HEAD_NOUNS = "[SHIFT shift STAFF people DAYS weekend day]"


def is_remark(phrase: Phrase, previous: Phrase) -> bool:
    """Whether `phrase` adds nothing to the clauses beside it. "Not allowed" may add."""
    if phrase.has_kind(_CONTENT) or phrase.find_pattern(_CONTENT_PATTERN):
        return False
    is_verdict = phrase.has_kind("not atmost atleast") and not phrase.has_kind(
        "UNKNOWN STAFF prefer block"
    )
    if is_verdict and previous.has_kind("not AMOUNT") and not phrase.has_kind("atmost atleast"):
        return True  # It only repeats the ban or the limit in `previous`.
    return not is_verdict and not phrase.find_pattern("^ [on in] .* UNKNOWN")


def is_parenthetical(phrase: Phrase) -> bool:
    """Whether `phrase`, which has no parse, is probably an explanation and no part of a rule."""
    is_restriction = phrase.find_pattern("^ [on in for if unless except only with and]")
    return (
        phrase.has_kind("UNKNOWN past")
        and not is_restriction
        and not phrase.has_kind("AMOUNT must")
    )


def is_normative(phrase: Phrase) -> bool:
    """A bare "two on nights" is a rule. With other words, one of them must show that it is."""
    if phrase.has_kind("past") and not phrase.has_kind("must may AMOUNT"):
        return False
    if phrase.has_kind("prefer") and not phrase.has_kind("STAFF AMOUNT NUM"):
        return False  # "Nobody likes nights"
    return phrase.has_kind(_NORMATIVE) or not phrase.has_kind("UNKNOWN prefer")


def is_understood(phrase: Phrase) -> bool:
    """Return False if an unknown word seems to say who, when or what, so that it matters."""
    unknown = phrase.select_kinds("UNKNOWN")
    if phrase.has_kind("MONTH ORDINAL NUMERALS others week") or (
        phrase.has_kind("morethan lessthan") and not phrase.has_kind("contract")
    ):
        return False
    if any(token.text.istitle() for token in unknown if token is not phrase[0]):
        return False
    if phrase.find_pattern(
        f"""[on except unless if] [a each]? UNKNOWN+ (?! UNKNOWN* {_HEAD_NOUNS})
        | [after before] UNKNOWN+ $ | [for NUM AMOUNT] UNKNOWN+ (?: $ | [on each])
        | a UNKNOWN+ [on each]"""
    ) or any(m.text == "during" for m in (phrase.find_pattern("in UNKNOWN") or [Phrase()])[0]):
        return False
    subject = phrase.find_pattern(
        "^ [a each only]? (UNKNOWN) people? [not must may only work need]"
    )
    # With a number, a plural such as "midwives" is probably a word for all the staff.
    is_generic = subject and subject[1][0].text.endswith("s") and phrase.has_kind("AMOUNT NUM")
    if subject and not is_generic and not phrase.has_kind("STAFF everyone someone"):
        return False
    return len(unknown) <= len(phrase.select_kinds(f"{_CONTENT} STAFF SPAN not must"))
