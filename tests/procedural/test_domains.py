from contextlib import closing
from xml.etree import ElementTree

import pytest

from acquest.errors import InputError
from acquest.procedural import Engine, benchmark, evaluate, parse_goals
from acquest.procedural.domains import figlet, shop


@pytest.fixture(scope="module")
def session():
    domain = figlet.Figlet()
    engine = Engine(domain.predicates)
    benchmark.train_on_instructions(domain, engine, figlet.PAPER_INSTRUCTIONS, probes=12, seed=0)
    return domain, engine


def test_the_trees_explain_most_of_the_deviation_in_solutions(session):
    report = evaluate(session[1].costs.trace, "solutions")
    assert report.rmse < report.deviation / 4


def test_the_instructions_draw_a_face_and_make_it_bigger(session):
    domain, engine = session
    head, *eyes, mouth = ElementTree.fromstring(domain.svg())
    assert len(eyes) == 2
    assert mouth.tag.endswith("rect")
    assert float(head.get("ry")) < float(head.get("rx"))
    domain.obey("Make the face bigger", engine)
    bigger, *_, wider = ElementTree.fromstring(domain.svg())
    assert float(bigger.get("rx")) == 1.25 * float(head.get("rx"))
    assert float(wider.get("width")) == 1.25 * float(mouth.get("width"))


def test_figure_orders_agree(session):
    query = figlet.INSTRUCTIONS["Make an eye smaller"]
    learned, written = (
        sorted(map(repr, session[1].solve(query, order, record=False)))
        for order in ("learned", "written")
    )
    assert learned == written != []


def test_an_instruction_about_a_missing_part_is_refused():
    domain = figlet.Figlet()
    with pytest.raises(InputError, match="Is that part drawn"):
        domain.obey("Flatten the head", Engine(domain.predicates))


def test_joins_agree_with_sqlite_itself():
    with closing(shop.open_shop(purchases=600)) as database:
        expected = database.execute(
            "select o.id from purchase o, customer c, review r where o.customer = c.id "
            "and r.purchase = o.id and c.city = 'city0' and r.stars = 5"
        ).fetchall()
        engine = Engine(shop.create_predicates(database))
        query = "purchase(O, C, _, _), customer(C, city0), review(O, 5, _)"
        engine.explore(query)
        assert sorted((s["O"],) for s in engine.solve(query)) == sorted(expected) != []
        timings = benchmark.compare_orders(engine, query, seed=0)
        assert timings["best_fixed"].solutions.total() == len(expected)
        assert not list(engine.solve(parse_goals('customer(C, "x\' or 1 --")')))


@pytest.mark.slow
def test_the_benchmark_gives_a_line_a_domain():
    figure, database = benchmark.run_benchmark(seed=0)
    assert (figure["domain"], database["domain"]) == ("figure", "database")
    assert figure["sol_rmse"] < figure["sol_std"] / 4
    assert {"random_s", "written_s", "best_fixed_s", "learned_s"} <= database.keys()
