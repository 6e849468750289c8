"""Tag the words of a sentence as keywords, numbers and the problem's own names."""

import re
from collections.abc import Iterator
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from acquest.text.keywords import COMMON_KEYWORDS, KeywordTable
from acquest.text.tokens import Phrase, Token
from acquest.text.words import (
    NUMBER_WORDS,
    ORDINAL_WORDS,
    Word,
    merge_number_words,
    parse_number,
    split_words,
)

type StemSequence = tuple[str, ...]

_MAX_PHRASE_LENGTH = 8
_MIN_CORRECTED_LENGTH, _MIN_LENGTH_FOR_TWO_EDITS = 4, 8
_MIN_ABBREVIATION_LENGTH = 3
_MULTIPLES = {"once": 1, "twice": 2, "thrice": 3}
# A name that is also a keyword, such as "A" or "all", is a name beside one of these words.
_WORDS_BEFORE_NAME = frozenset(["is", "be", "=", "==", "!=", "equals", "to"])
_WORDS_AFTER_NAME = frozenset(
    """and or is can must should never only do does work works has needs requires shift shifts mode
    then implies excludes equals plus minus times divides exceeds = == != < > <= >= + * , .
    """.split()  # noqa: SIM905
)


class Lexicon:
    """The longest phrase wins. On a tie a name beats a keyword, unless it is ambiguous.

    A word that is in no phrase, and is no number, has the kind UNKNOWN.
    """

    def __init__(self, keywords: KeywordTable) -> None:
        self._keywords: dict[StemSequence, list[str]] = {(",",): ["comma"]}
        self._names: dict[StemSequence, Token] = {}
        self._exact_names: dict[StemSequence, Token] = {}
        self._ambiguous_keys: set[StemSequence] = set()
        self._abbreviations: list[str] = []
        for table in (COMMON_KEYWORDS, keywords):
            for kinds, phrases in table.items():
                for phrase in phrases.split(","):
                    words = merge_number_words(split_words(" ".join(phrase.split())))
                    key = tuple(word.stem for word in words) or (phrase.strip(),)
                    self._keywords[key] = kinds.split()

    def add_name(self, name: str, kind: str, value: object, *, is_strong: bool = False) -> None:
        """Tag `name` as (`kind`, `value`). The first entry for a spelling stays.

        With `is_strong` it hides a keyword of the same spelling. Otherwise context decides.
        """
        words = merge_number_words(split_words(name))
        key = tuple(word.stem for word in words)
        if not key or (len(key) == 1 and parse_number(key[0]) is not None):
            return
        token = Token(kind, name, value)
        self._exact_names.setdefault(tuple(word.text for word in words), token)
        if key not in self._names and key in self._keywords and (not is_strong or key == ("a",)):
            self._ambiguous_keys.add(key)
        self._names.setdefault(key, token)
        if len(key) > 1 and all(part.isalpha() for part in key):
            self._names.setdefault(("".join(key),), token)
            self._names.setdefault((key[0], "the", *key[1:]), token)  # "fit the intercept"
        if len(name) <= 2 and name.isupper():
            self._exact_names.setdefault((f"{name}s",), token)

    def remove_keywords(self, name: str) -> None:
        """Forget the longer keywords that start with `name`: "start at", if `start` is an array."""
        first = tuple(word.stem for word in split_words(name))
        self._keywords = {k: v for k, v in self._keywords.items() if len(k) < 2 or k[:1] != first}

    def add_abbreviations(self, name: str) -> None:
        """Let each word of `name` stand for longer unknown words: `tol` for "tolerance"."""
        stems = (word.stem for word in split_words(name))
        self._abbreviations += [stem for stem in stems if len(stem) >= _MIN_ABBREVIATION_LENGTH]

    def list_taggings(self, text: str) -> list[Phrase]:
        """Return the tokens of `text` with typing errors corrected and, if they differ, without.

        A correction may spoil a real word: "linker" is one edit from "linked".
        """
        words, corrected = split_words(text), list[Word]()
        for word in words:
            corrected.append(self._correct_spelling(word, corrected[-1].stem if corrected else ""))
        variants = (Phrase(self._iter_tokens(merge_number_words(w))) for w in (corrected, words))
        return list(dict.fromkeys(variants))

    def _iter_tokens(self, words: list[Word]) -> Iterator[Token]:
        start, is_detached = 0, False
        while start < len(words):
            for stop in range(min(len(words), start + _MAX_PHRASE_LENGTH), start, -1):
                text = " ".join(word.text for word in words[start:stop])
                key = tuple(word.stem for word in words[start:stop])
                exact = self._exact_names.get(tuple(word.text for word in words[start:stop]))
                name = exact or self._names.get(key)
                is_ambiguous = key in self._ambiguous_keys
                if name and (not is_ambiguous or _is_used_as_name(words, start, stop, exact)):
                    yield name._replace(text=text)
                    break
                if key in self._keywords:
                    yield from (Token(kind, text) for kind in self._keywords[key])
                    break
            else:
                yield from (t._replace(is_detached=is_detached) for t in _tag_literal(words[start]))
            start, is_detached = stop, self._keywords.get(key) == []

    @cached_property
    def _known_stems(self) -> dict[str, None]:
        """Names come first, so that they win a tie between corrections."""
        keys = (*self._names, *self._keywords, NUMBER_WORDS, ORDINAL_WORDS, _MULTIPLES)
        return dict.fromkeys(stem for key in keys for stem in key)

    def _correct_spelling(self, word: Word, previous: str) -> Word:
        """Allow one edit, or two in a long word, but none to the first letter."""
        known = self._known_stems
        if len(word.key) < _MIN_CORRECTED_LENGTH or not word.key.isalpha() or word.stem in known:
            return word
        base = re.sub(r"(ing|ed)$", "", word.key)
        for stem in (base, f"{base}e", base[:-1]) if base != word.key and len(base) > 3 else ():
            if (stem,) in self._keywords or (stem,) in self._names:
                return word._replace(key=stem)
        max_distance = 1 + (len(word.key) >= _MIN_LENGTH_FOR_TWO_EDITS)
        choices = [stem for stem in known if stem[:1] == word.key[0] and len(stem) > 3]
        choices.sort(key=lambda stem: (previous, stem) not in self._keywords)  # "at lest"
        for key in (word.stem, word.key):
            match = process.extractOne(key, choices, scorer=OSA.distance, score_cutoff=max_distance)
            # In a short word, a replaced letter more often makes another word: "lane", "late".
            if match and (len(key) > 4 or len(match[0]) != len(key) or set(match[0]) == set(key)):
                return word._replace(key=match[0])
        return word._replace(
            key=max(filter(word.key.startswith, self._abbreviations), key=len, default=word.key)
        )


def _is_used_as_name(words: list[Word], start: int, stop: int, exact: Token | None) -> bool:
    word = words[start]
    following = words[stop].key if stop < len(words) else "."
    if word.is_quoted:
        return True
    if exact is None or parse_number(following) is not None or following == "of":
        return False
    if word.text[0].isupper():
        return start > 0 or len(word.text) > 2 or following in _WORDS_AFTER_NAME
    previous = words[start - 1].key if start else ""
    return following in _WORDS_AFTER_NAME or (previous in _WORDS_BEFORE_NAME and word.key != "a")


def _tag_literal(word: Word) -> list[Token]:
    key, text = word.key, word.text
    if (number := parse_number(key)) is not None:
        return [Token("NUM", text, number)]
    if key in _MULTIPLES:
        return [Token("NUM", text, _MULTIPLES[key]), Token("times")]
    if key in ORDINAL_WORDS:
        return [Token("ORDINAL", text, ORDINAL_WORDS[key])]
    if match := re.fullmatch(r"(\d{1,9})(st|nd|rd|th|s)", key):
        return [Token("NUMERALS" if match[2] == "s" else "ORDINAL", text, int(match[1]))]
    if (singular := re.sub(r"(?<=[ox])es$|s$", "", key)) in NUMBER_WORDS:
        return [Token("NUMERALS", text, NUMBER_WORDS[singular])]
    return [Token("DATE" if re.fullmatch(r"\d{4}-\d\d-\d\d", key) else "UNKNOWN", text, key)]
