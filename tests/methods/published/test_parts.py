import itertools
import math

import networkx as nx
import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Perceptron
from support.targets import COMPARISONS, build_target, create_oracle, execute_method, sample_target

from acquest.errors import InputError
from acquest.methods import published
from acquest.methods.inquiry import Inquiry
from acquest.methods.published.bias import Bias
from acquest.methods.published.classifiers import CLASSIFIERS, Classifier, Predictor
from acquest.methods.published.cpsat import solve_subset_problem
from acquest.methods.published.features import Features, label_candidates
from acquest.methods.published.find_scope import select_subset_greedily
from acquest.methods.published.generalisation import Generalisation, VariableType
from acquest.methods.published.graphs import (
    compute_adamic_adar,
    compute_leicht_holme_newman,
    find_quasi_cliques,
)
from acquest.methods.registry import resolve_method
from acquest.methods.settings import Settings
from acquest.problem.examples import Example
from acquest.problem.network import ConstraintNetwork
from acquest.version_space.queries import Answer, Ask

ROWS = [f"alldifferent([g[{r},0], g[{r},1], g[{r},2], g[{r},3]])" for r in range(3)]


def create_rows_problem():
    return build_target(COMPARISONS, ROWS, g=((3, 4), "1..4"))


def run_step(run_component, problem, target):
    """Run `run_component(bias)`, and return its result and the inquiry."""
    results = []

    def method(inquiry):
        results.append((yield from run_component(Bias(inquiry))))

    inquiry = execute_method(method, Inquiry(problem, Settings()), create_oracle(problem, target))
    return results[0], inquiry


def generate_negative_examples(seeds):
    """Yield negative examples with their minimal scopes, found by brute force."""
    for seed in seeds:
        problem, target = sample_target(seed)
        vocabulary, rng = problem.vocabulary, np.random.default_rng(seed)
        everything, network = range(vocabulary.size), ConstraintNetwork(target, vocabulary.size)
        example = Example(everything, [rng.choice(vocabulary.domain(v)) for v in everything])
        scopes = {
            frozenset(constraint.scope) for constraint in network.find_violated_constraints(example)
        }
        if scopes and not problem.known:
            yield problem, target, example, {s for s in scopes if not any(t < s for t in scopes)}


@pytest.mark.parametrize(
    "find_scope",
    [
        published.FindScope1(),
        published.FindScope2(),
        published.FindScope2(published.Guided()),
        published.FindScope3(),
        published.FindScope3(published.Guided()),
    ],
)
def test_find_scope_returns_a_minimal_scope(find_scope):
    for problem, target, example, minimal in generate_negative_examples(range(60)):
        part, _ = run_step(lambda bias, e=example: find_scope(bias, e), problem, target)
        assert frozenset(part) in minimal


@pytest.mark.parametrize("method", [published.MultiAcq(), published.MQuAcq()])
def test_every_minimal_scope_of_one_example_is_learned(method):
    for problem, target, example, minimal in generate_negative_examples(range(60)):
        _, inquiry = run_step(lambda bias, e=example: method.learn_from(bias, e), problem, target)
        assert all(
            inquiry.version_space.infer_verdict(example.project_onto(s)) is False for s in minimal
        )


def test_the_cutoff_reverses_the_order_and_then_shuffles_it():
    def run_component(bias):
        yield from published.MultiAcq(cutoff=2).learn_from(bias, Example(range(12), [1] * 12))
        return bias.variable_order

    order, inquiry = run_step(run_component, *create_rows_problem())
    scopes = [
        inquiry.version_space.get_blamed_assignment(p)
        for p in inquiry.version_space.reason_by_case.values()
    ]
    assert 0 < len(scopes) < 18
    assert order != sorted(order)


def test_find_c_2023_learns_the_whole_conjunction_where_2013_learns_one_constraint():
    relations = ["x != y", "x + y != 3", "x + y != 5"]
    problem, target = build_target(relations, ["a != b", "a + b != 3"], a="1..4", b="1..4")
    example = Example([0, 1], [1, 1])

    def learn_constraints(find_constraint):
        def run_component(bias):
            yield Ask(example)
            return (yield from find_constraint(bias, example))

        return set(run_step(run_component, problem, target)[0])

    assert learn_constraints(published.FindC2013()) == set(target[:1])
    assert learn_constraints(published.FindC2023()) == set(target)


def test_subset_selection_against_brute_force():
    members = np.array([[*pair, -1, -1] for pair in itertools.combinations(range(6), 2)], np.int32)
    shortfalls = []
    for seed in range(6):
        weights = np.random.default_rng(seed).choice([-5.0, 1.0, 2.0], len(members))

        def compute_weight(part, weights=weights):
            return weights[np.isin(members, [-1, *part]).all(axis=1)].sum()

        best = max(
            compute_weight(p) for size in (2, 3) for p in itertools.combinations(range(6), size)
        )
        assert compute_weight(solve_subset_problem(np.arange(6), members, weights, seed)) == best
        part = select_subset_greedily(members, weights, 3)
        assert 2 <= len(part) <= 3
        shortfalls.append(best - compute_weight(part))
    assert np.median(shortfalls) <= 1
    assert len(solve_subset_problem(np.arange(6), members, None, 0)) == 3


def test_tq_gen_shortens_its_queries_after_a_negative_and_lengthens_them_after_a_positive():
    inquiry = Inquiry(build_target(COMPARISONS, [], a=(20, "1..20"))[0], Settings())
    queries, sizes = published.TQGen()(Bias(inquiry)), []
    for verdict in (False, False, True, True):
        sizes.append(len(query := next(queries)))
        inquiry.record_answer(Answer(Ask(query), verdict))
    assert sizes == [20, 16, 12, 15]


def test_pq_gen_assigns_only_the_variables_in_the_bias():
    problem, _ = build_target(["x != y"], [], a=(4, "1..4"))
    accepted = [Answer(Ask(Example(v, [1, 1, 1])), True) for v in [(0, 1, 2), (0, 1, 3)]]
    bias = Bias(Inquiry(problem, Settings(), accepted))
    assert list(next(published.PQGen()(bias))) == [2, 3]
    assert len(next(published.QGen()(bias))) == 4


def test_cpsat_proves_an_implied_candidate_redundant_without_asking():
    order = ["a[0] < a[1]", "a[1] < a[2]"]
    problem, target = build_target(["x < y"], order, order, a=(3, "1..4"))
    inquiry = execute_method(
        resolve_method("quacq:solver=cpsat"),
        Inquiry(problem, Settings()),
        create_oracle(problem, target),
    )
    assert len(inquiry.verdicts) == 1  # The positive example that eliminates a[2] < a[0].
    assert not len(inquiry.version_space.get_unknown_cases())


@pytest.mark.parametrize("estimator", [*CLASSIFIERS, ExtraTreesClassifier(10), Perceptron()])
def test_each_classifier_ranks_unseen_constraints_above_other_candidates(estimator):
    problem, target = create_rows_problem()
    _, labels = label_candidates(problem, target)
    assert (len(labels), labels.sum()) == (6 * math.comb(12, 2), 18)
    seen = np.random.default_rng(0).random(len(labels)) < 0.8
    predictor = Predictor(Classifier(estimator), Bias(Inquiry(problem, Settings())).candidates, 0)
    predictor.set_labels(labels & seen, ~labels & seen)
    probabilities = predictor.probabilities(np.flatnonzero(~seen))
    assert probabilities[labels[~seen]].mean() > probabilities[~labels[~seen]].mean()


def test_guidance_reduces_queries_and_lazy_retraining_reduces_fits():
    problem, target = create_rows_problem()

    def measure_cost(name):
        method, inquiry = resolve_method(name), Inquiry(problem, Settings())
        bias = method.create_bias(inquiry)
        execute_method(
            lambda _: method.acquire_constraints(bias), inquiry, create_oracle(problem, target)
        )
        return len(inquiry.verdicts), bias.predictor.fit_count

    plain, lazy, eager = (
        measure_cost(f"quacq:findscope=2{options}")
        for options in ("", ",classifier=tree", ",classifier=tree,retrain=always")
    )
    assert max(lazy[0], eager[0]) < plain[0]
    assert 0 == plain[1] < lazy[1] < eager[1]


@pytest.mark.parametrize("name", ["tree", "logistic"])
@pytest.mark.parametrize("level", ["rel", "reldim"])
def test_weighted_warm_started_fits_predict_like_a_fit_on_every_candidate(name, level):
    candidates, labels = label_candidates(*create_rows_problem())
    indexes, classifier = np.arange(candidates.size), Classifier(name, level, "always")
    predictor, table = Predictor(classifier, candidates, 0), Features(candidates, level)
    for is_seen in (indexes < 100, indexes < 300):
        predictor.set_labels(labels & is_seen, ~labels & is_seen)
        seen = indexes[is_seen]
        expected = classifier.create_estimator().fit(table.build_table(seen), labels[seen])
        assert predictor.probabilities(indexes) == pytest.approx(
            expected.predict_proba(table.build_table(indexes))[:, 1], abs=0.05
        )


def test_a_forest_has_the_given_size_and_bootstrap_samples_as_large_as_the_training_set():
    classifier = resolve_method("quacq:classifier=forest,trees=7").classifier
    labels = np.arange(200) % 4 == 0
    forest = classifier.fit_estimator(
        classifier.create_estimator(), np.eye(2), np.arange(200) % 2, labels
    )
    assert [tree.tree_.weighted_n_node_samples[0] for tree in forest.estimators_] == [200] * 7
    assert forest.predict_proba(np.eye(2))[:, 1] == pytest.approx([0.5, 0], abs=0.1)
    with pytest.raises(InputError, match="only a forest takes trees"):
        resolve_method("quacq:classifier=tree,trees=7")


def test_graph_measures():
    graph = nx.complete_graph(5)
    graph.remove_edge(0, 1)
    graph.add_edges_from([(4, 5), (5, 6)])
    assert find_quasi_cliques(graph) == [{0, 1, 2, 3, 4}]
    assert compute_adamic_adar(graph, [(0, 1), (0, 6)]) == pytest.approx(
        [2 / math.log(4) + 1 / math.log(5), 0]
    )
    near, far = compute_leicht_holme_newman(graph, [(0, 1), (0, 6)])
    assert near > far > 0  # It counts long paths too.


def test_generalisation_queries_have_text_that_matches_their_constraints():
    problem, target = create_rows_problem()
    types = {"top": [f"g[0, {column}]" for column in range(4)]}
    inquiry = Inquiry(problem, Settings(ask_rules=True))
    execute_method(published.GenAcq(types=types), inquiry, create_oracle(problem, target))
    [rule] = [query for query in inquiry.verdicts if not isinstance(query, Ask)]
    assert rule.text == "For all x, y in top, no cell taken twice: x != y."
    assert {c.scope for c in rule.constraints} == set(itertools.permutations(range(4), 2))
    long_type = VariableType("t" * 200, (0, 1))
    assert (
        Generalisation.from_types(Bias(inquiry), rule.constraints[0].relation, [long_type] * 2)
        is None
    )


def test_names_give_the_documented_objects(tmp_path):
    guided = published.Guided()
    parts = {
        "generator": published.PQGen(guided),
        "find_scope": published.FindScope3(guided),
        "find_constraint": published.FindC2013(guided),
    }
    assert resolve_method("guided") == published.GrowAcq(published.QuAcq(**parts))
    for name in ("QuAcq", "MultiAcq", "MQuAcq", "MQuAcq2", "GrowAcq", "Conacq2", "MineAcq"):
        assert resolve_method(name.lower()) == getattr(published, name)()
    path = tmp_path / "hints.toml"
    path.write_text('excluded = ["a < b"]\n[types]\npair = ["a", "b"]')
    method = resolve_method(f"genacq:types={path},excluded={path},cutoff=1")
    assert method == published.GenAcq(types={"pair": ["a", "b"]}, excluded=["a < b"], cutoff=1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("quack", 'Did you mean "quacq"'),
        ("default:findc=2023", "no options"),
        ("quacq:findscope", "has no value"),
        ("quacq:findscop=2", 'Did you mean "findscope"'),
        ("quacq:findscope=4", "1, 2, 3"),
        ("quacq:guide=all", "cannot be guided"),
        ("guided:classifier=trees", 'Did you mean "tree"'),
        ("guided:features=some", "rel, reldim, full"),
        ("guided:inner=conacq2", "inner cannot be"),
        ("multiacq:cutoff=-1", "integer of at least 1"),
        ("nowhere.py:mine", "no such file"),
        ("conacq2:findscope=2", "not an option"),
        ("genacq:types=nowhere.toml", "nowhere.toml: cannot be read"),
    ],
)
def test_invalid_names_are_rejected(name, message):
    with pytest.raises(InputError, match=message):
        resolve_method(name)


def test_a_type_of_unknown_variables_is_rejected_before_any_query():
    with pytest.raises(InputError, match=r'"g\[9,9\]" is not a variable'):
        published.GenAcq(types={"t": ["g[9,9]"]})(
            Inquiry(create_rows_problem()[0], Settings(ask_rules=True))
        )


def test_a_method_from_a_file(tmp_path):
    path = tmp_path / "own.py"
    path.write_text("from acquest.methods.published import MultiAcq\nmine = MultiAcq(cutoff=7)")
    assert resolve_method(f"{path}:mine") == published.MultiAcq(cutoff=7)
    with pytest.raises(InputError, match='Did you mean "mine"'):
        resolve_method(f"{path}:mime")
    path.write_text("1 / 0")
    with pytest.raises(InputError, match="ZeroDivisionError"):
        resolve_method(f"{path}:mine")
