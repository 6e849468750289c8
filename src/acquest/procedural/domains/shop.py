"""Joins over an SQLite database with skewed tables, mixed with costly tests in Python."""

import difflib
import hashlib
import itertools
import random
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from acquest.procedural.predicates import Predicate, predicate
from acquest.procedural.sql import table_predicate

CITIES = [f"city{number}" for number in range(30)]
CATEGORIES = [f"category{number}" for number in range(20)]
_WORDS = (
    "arrived broken sturdy quickly colour faded excellent refund packaging smaller expected "
    "battery works perfectly recommend disappointed quality instructions missing delighted"
)
_SCHEMA = """
    create table customer (id integer primary key, city text);
    create table product (id integer primary key, category text);
    create table purchase (id integer primary key, customer integer, product integer, week integer);
    create table review (purchase integer primary key, stars integer, text text);
    create index customer_city on customer (city);
    create index product_category on product (category);
    create index purchase_customer on purchase (customer);
    create index purchase_product on purchase (product);
    create index purchase_week on purchase (week);
"""

# The goals are in natural reading order, which is not the fastest.
QUERY_TEMPLATES = {
    "complaints from a city": (
        "customer(C, {city}), purchase(O, C, P, _), review(O, _, T), mentions(T, broken), "
        "product(P, {category})"
    ),
    "audits of a week": (
        "purchase(O, C, P, {week}), audited(O), customer(C, _), product(P, _), review(O, 1, _)"
    ),
    "audited complaints": (
        "product(P, {category}), purchase(O, _, P, _), audited(O), review(O, 2, T), "
        "mentions(T, refund)"
    ),
    "echoes of a review": (
        "review(O, 5, T), purchase(O, _, P, {week}), purchase(Other, C, P, _), "
        "review(Other, 5, U), alike(T, U), customer(C, {city})"
    ),
}


def open_shop(seed: int = 0, purchases: int = 8000) -> sqlite3.Connection:
    """An in-memory database. Cities, categories, customers and products follow Zipf's law."""
    rng = random.Random(seed)

    def sample_zipf(values: Sequence[Any], count: int) -> list[Any]:
        return rng.choices(values, [1 / (rank + 2) for rank in range(len(values))], k=count)

    def sample_review() -> str:
        words = rng.choices(_WORDS.split(), k=30)
        return " ".join(word[:-1] if rng.random() < 0.2 else word for word in words)

    customers, products = purchases // 8, purchases // 16
    weeks = rng.choices(range(1, 27), k=purchases)
    purchase_columns = (
        sample_zipf(range(customers), purchases),
        sample_zipf(range(products), purchases),
        weeks,
    )
    reviewed = sorted(rng.sample(range(purchases), purchases // 2))
    rows: dict[str, list[tuple[Any, ...]]] = {
        "customer": list(enumerate(sample_zipf(CITIES, customers))),
        "product": list(enumerate(sample_zipf(CATEGORIES, products))),
        "purchase": list(zip(itertools.count(), *purchase_columns)),
        "review": [
            (number, sample_zipf((5, 4, 1, 3, 2), 1)[0], sample_review()) for number in reviewed
        ],
    }
    database = sqlite3.connect(":memory:")
    database.executescript(_SCHEMA)
    for table, values in rows.items():
        placeholders = ", ".join("?" * len(values[0]))
        database.executemany(f"insert into {table} values ({placeholders})", values)
    database.execute("analyze")
    return database


def create_predicates(database: sqlite3.Connection) -> list[Predicate]:
    tables = ("customer", "product", "purchase", "review")
    return [
        *(table_predicate(database, table) for table in tables),
        match_word,
        match_similar_texts,
        select_audited,
    ]


@predicate(name="mentions", needs="text word")
def match_word(text: str, word: str) -> Iterator[tuple[str, str]]:
    """Succeed if `text` contains `word`, by fuzzy matching."""
    if max(difflib.SequenceMatcher(None, word, each).ratio() for each in text.split()) > 0.85:
        yield text, word


@predicate(name="alike", needs="first second")
def match_similar_texts(first: str, second: str) -> Iterator[tuple[str, str]]:
    if difflib.SequenceMatcher(None, first, second, autojunk=False).ratio() > 0.4:
        yield first, second


@predicate(name="audited", needs="purchase")
def select_audited(purchase: int) -> Iterator[tuple[int]]:
    """A quarter of purchases, picked by a keyed hash that is slow on purpose."""
    if hashlib.pbkdf2_hmac("sha256", str(purchase).encode(), b"audit", 10_000)[0] < 64:
        yield (purchase,)
