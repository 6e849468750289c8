import itertools
import random
import signal

import pytest

from acquest.errors import InputError
from acquest.procedural import (
    Costs,
    Engine,
    LimitError,
    Limits,
    Predicate,
    PredicateError,
    Term,
    Variable,
    parse_goals,
    predicate,
)
from acquest.procedural.fixed_orders import find_best_orders

VALUES = [0, 1, Term("f", 0), Term("f", 1)]


@predicate(name="natural")
def generate_naturals(number):
    yield from zip(itertools.count()) if isinstance(number, Variable) else [(number,)]


@predicate(name="digit")
def generate_digits(number):
    yield from zip(range(10))


@predicate(name="inverse", needs="number")
def compute_inverse(number, result):
    yield number, 1 / number


def sample_network(rng):
    variables = [Variable(name) for name in "WXYZ"]
    tables = {"value": {(value,) for value in VALUES}}
    predicates = [Predicate("value", 1, lambda _: zip(VALUES))]
    goals = [Term("value", variable) for variable in variables]
    for name in "pqr":
        arity = rng.randint(1, 3)
        rows = [row for row in itertools.product(VALUES, repeat=arity) if rng.random() < 0.6]
        needs = tuple(rng.sample(range(arity), rng.randint(0, arity)))
        tables[name] = set(rows)
        predicates.append(Predicate(name, arity, lambda *_, rows=rows: rows, (needs,)))
        choices = [*variables, *variables, 1, Term("f", rng.choice(variables))]
        goals.append(Term(name, *rng.choices(choices, k=arity)))
    rng.shuffle(goals)
    return variables, tables, predicates, goals


@pytest.mark.parametrize("seed", range(30))
def test_every_order_agrees_with_brute_force(seed):
    variables, tables, predicates, goals = sample_network(random.Random(seed))

    def evaluate_term(term, binding):
        return Term("f", binding[term.args[0]]) if type(term) is Term else binding.get(term, term)

    expected = [
        values
        for values in itertools.product(VALUES, repeat=4)
        for binding in [dict(zip(variables, values))]
        if all(tuple(evaluate_term(a, binding) for a in g.args) in tables[g.functor] for g in goals)
    ]
    engine = Engine(predicates)
    for order in ("learned", "written", "random", "learned"):
        found = [tuple(s.values()) for s in engine.solve(goals, order, seed=seed)]
        assert sorted(found, key=repr) == sorted(expected, key=repr)


def test_an_abandoned_call_is_not_recorded_as_complete():
    engine = Engine([generate_naturals, generate_digits])
    solutions = engine.solve("natural(X), digit(X)", "written")
    assert [next(solutions)["X"] for _ in range(3)] == [0, 1, 2]
    solutions.close()
    trace = engine.costs.trace
    assert {kind.mode: list(c.solutions) for kind, c in trace.complete.items()} == {
        "digit(+)": [1, 1]
    }
    assert {kind.mode: cost.solutions for kind, cost in trace.censored.items()} == {
        "natural(-)": 3,
        "digit(+)": 1,
    }


def test_a_predicate_that_raises_is_reported_with_its_binding():
    with pytest.raises(PredicateError, match=r"inverse\(0, Y\) where X = 0 raised Zero") as caught:
        list(Engine([generate_digits, compute_inverse]).solve("inverse(X, Y), digit(X)"))
    assert caught.value.binding == {"X": 0}
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_predicate_that_yields_an_invalid_tuple_raises():
    with pytest.raises(PredicateError, match="must yield tuples of 1"):
        list(Engine([Predicate("bare", 1, lambda _: [3])]).solve("bare(X)"))


def test_a_non_terminating_predicate_hits_the_limit_and_is_then_avoided():
    engine = Engine([generate_naturals, generate_digits], limits=Limits(steps=2000))
    with pytest.raises(LimitError, match="2,000 steps"):
        list(engine.solve("natural(X), digit(X)", "written"))
    assert len(list(engine.solve("natural(X), digit(X)"))) == 10


def test_tuples_that_never_unify_count_towards_the_limit():
    engine = Engine([Predicate("up", 1, lambda _: zip(itertools.count()))], limits=Limits(500))
    with pytest.raises(LimitError, match=r"up\(-1\)"):
        list(engine.solve("up(-1)"))


def test_a_predicate_that_never_yields_is_interrupted():
    def loop_forever(_):
        while True:
            pass

    with pytest.raises(LimitError, match=r"spin\(X\)"):
        list(
            Engine([Predicate("spin", 1, loop_forever)], limits=Limits(seconds=0.01)).solve(
                "spin(X)"
            )
        )
    assert signal.getsignal(signal.SIGALRM) == signal.SIG_DFL


@pytest.mark.parametrize(
    ("query", "order", "message"),
    [
        ("inverse(X, Y)", "learned", "nothing binds"),
        ("digits(X)", "learned", 'Did you mean "digit/1"'),
        ("digit(X)", "learnt", 'Did you mean "learned"'),
    ],
)
def test_bad_queries_get_a_hint(query, order, message):
    with pytest.raises(InputError, match=message):
        list(Engine([generate_digits, compute_inverse]).solve(query, order))


class Metered:
    """Predicates that charge a clock of their own, so that costs are exact."""

    QUERY = "item(X), slow(X), key(X, K), rare(K)"

    def __init__(self, costs=None):
        self.seconds = 0.0

        def create_metered_predicate(name, arity, price, generate, modes=((0,),)):
            def generate_tuples(*arguments):
                self.seconds += price
                yield from generate(*arguments)

            return Predicate(name, arity, generate_tuples, modes)

        predicates = [
            create_metered_predicate("item", 1, 0.001, lambda _: zip(range(200)), ((),)),
            create_metered_predicate("slow", 1, 1.0, lambda x: [(x,)] * (x % 3 > 0)),
            create_metered_predicate("key", 2, 0.01, lambda x, _: [(x, x % 10)]),
            create_metered_predicate("rare", 1, 0.001, lambda k: [(k,)] * (k == 3)),
        ]
        self.engine = Engine(predicates, costs, Limits(seconds=1e9), lambda: self.seconds)

    def measure_cost(self, order):
        before = self.seconds
        assert len(list(self.engine.solve(self.QUERY, order))) == 13
        return self.seconds - before


def test_the_search_orders_a_join_first_if_it_enables_a_filter(tmp_path):
    trainer = Metered()
    trainer.engine.explore(Metered.QUERY)
    trainer.engine.costs.save(tmp_path / "costs.json")
    domain = Metered(Costs.load(tmp_path / "costs.json"))
    assert domain.measure_cost("learned") == pytest.approx(0.001 + 200 * 0.011 + 20)
    assert domain.measure_cost("written") > 200


def test_it_learns_within_its_first_query():
    assert Metered().measure_cost("learned") < 30


def test_the_best_fixed_order_is_found():
    best = find_best_orders(Metered().engine, parse_goals(Metered.QUERY), bound=1)[0]
    assert [goal.functor for goal in best] == ["item", "key", "rare", "slow"]


def test_a_cheap_filter_is_never_postponed():
    calls = []

    @predicate(name="even", needs="number")
    def check_even(number):
        yield from [(number,)] * (number % 2 == 0)

    @predicate(name="square", needs="number")
    def compute_square(number, result):
        calls.append(number)
        yield number, number**2

    engine = Engine([generate_digits, check_even, compute_square], clock=lambda: 0.0)
    query = "digit(X), square(X, Y), even(X)"
    engine.explore(query)
    calls.clear()
    assert [solution["Y"] for solution in engine.solve(query)] == [0, 4, 16, 36, 64]
    assert calls == [0, 2, 4, 6, 8]


def test_a_new_constant_is_evaluated_by_the_features_of_its_predicate():
    sizes = {"ant": 1, "bee": 2, "elk": 90, "yak": 100, "fly": 1}

    @predicate(name="part", features=lambda name, _: {"large": sizes[name] > 50})
    def generate_parts(name, number):
        yield from ((name, each) for each in range(sizes[name]))

    engine = Engine([generate_parts])
    for name in ("ant", "bee", "elk", "yak"):
        engine.explore(f"part({name}, X)", probes=1)
    [call] = engine.build_calls("part(fly, X)")
    assert engine.costs.estimate_cost(call.features).solutions == pytest.approx(1.5)


@pytest.mark.parametrize(("solutions", "due"), [(0, False), (1, True)])
def test_an_underestimated_call_triggers_a_refit(solutions, due):
    (call,) = Engine([predicate(name="test")(lambda: ())]).build_calls([Term("test")])
    trained = Costs()
    trained.record_call(call, 0, 0.003, complete=True)
    costs = Costs.from_data(trained.to_data())
    for _ in range(10):
        costs.record_call(call, solutions, 0.003, complete=True)
    assert costs.try_refit() == due
    assert (costs.estimate_cost(call.features).solutions > 0.5) == due
