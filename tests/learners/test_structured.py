import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import onlinelin as ol
from onlinelin import io
from onlinelin.evaluation import progressive

pytestmark = pytest.mark.xdist_group("structured")


def sentences(n=60, seed=0, tags="ABC"):
    rng = np.random.default_rng(seed)
    words = [rng.integers(8, size=rng.integers(1, 5)).tolist() for _ in range(n)]
    X = [[[f"w{word}", f"half{word // 2}", f"noise{rng.integers(5)}"] for word in row] for row in words]
    return X, [[tags[(word + (rng.random() < 0.1)) % len(tags)] for word in row] for row in words]


def phi(sentence, tags):
    return Counter(
        [(name, tag) for token, tag in zip(sentence, tags, strict=True) for name in token]
        + list(itertools.pairwise(tags))
    )


def as_table(model):
    weights = {
        (name, tag): model.weights[k, j]
        for k, tag in enumerate(model.classes)
        for j, name in enumerate(model.feature_names)
    }
    return weights | dict(zip(itertools.product(model.classes, repeat=2), model.transitions.ravel(), strict=True))


def all_scores(weights, sentence, tags):
    taggings = itertools.product(tags, repeat=len(sentence))
    return {
        tagging: sum(weights.get(key, 0) * count for key, count in phi(sentence, tagging).items())
        for tagging in taggings
    }


def jittered(model, X):
    """Random weights on every feature and transition, so that no two taggings tie."""
    rng = np.random.default_rng(1)
    names = sorted({name for sentence in X for token in sentence for name in token})
    model.learn_many([[names]], [[model.classes[0]]])
    snapshot = model._snapshot()
    for name in ("rows", "transitions"):
        snapshot[name] = np.zeros_like(snapshot[name])
        snapshot[name][:, 0] = rng.normal(size=snapshot[name][:, 0].shape)
    snapshot["rows"][0] = 0
    model = model.fresh()
    model._restore(snapshot)
    return model


@pytest.mark.parametrize("tags", ["ABC", "ABCDEFGHIJ"])
def test_viterbi_equals_brute_force(tags):
    X = [sentence[:3] for sentence in sentences(25)[0]]
    model = jittered(ol.StructuredPerceptron(classes=tags), X)
    table = as_table(model)
    for sentence, guess, score in zip(X, model.predict_many(X), model.score_many(X), strict=True):
        scores = all_scores(table, sentence, tags)
        assert (tuple(guess), score) == (max(scores, key=scores.get), pytest.approx(max(scores.values())))


@pytest.mark.parametrize("update", ["perceptron", "hinge", "direct"])
def test_training_equals_a_brute_force_reference(update):
    X, y = sentences()
    model = jittered(ol.StructuredPerceptron(update=update, epsilon=2.5, rate=0.5, classes="ABC"), X)
    w = Counter(as_table(model))
    total, leads, updates = Counter(w), [], []
    for t, (sentence, gold) in enumerate(zip(X, map(tuple, y), strict=True), 1):
        averaged, scores = all_scores(total, sentence, "ABC"), all_scores(w, sentence, "ABC")
        leads.append((averaged.pop(gold) - max(averaged.values())) / t)
        cost = {tagging: 2.5 * sum(a != b for a, b in zip(tagging, gold, strict=True)) for tagging in scores}
        away = max(scores, key=lambda tagging: scores[tagging] + cost[tagging] * (update == "hinge"))
        toward = max(scores, key=lambda tagging: scores[tagging] - cost[tagging]) if update == "direct" else gold
        updates.append(away != toward)
        w.update({key: 0.5 * count for key, count in phi(sentence, toward).items()})
        w.subtract({key: 0.5 * count for key, count in phi(sentence, away).items()})
        total.update(w)
    trace = model.learn_many(X, y)
    assert_allclose(trace.scores, leads, atol=1e-9)
    assert_array_equal(trace.updates, updates)
    assert as_table(model.base) == pytest.approx(dict(w))
    assert as_table(model) == pytest.approx({key: value / (len(X) + 1) for key, value in total.items()})


def test_a_tie_is_a_mistake_and_the_update_is_against_a_best_rival():
    model = ol.StructuredPerceptron(average=False, classes="ABC")
    for sentence, gold in zip(*sentences(), strict=True):
        before = Counter(as_table(model))
        scores = all_scores(before, sentence, "ABC")
        own, best = scores.pop(tuple(gold)), max(scores.values())
        trace = model.learn_many([sentence], [gold])
        assert (trace.scores[0], trace.mistakes[0], trace.updates[0]) == (
            own - best,
            own <= best,
            own <= best,
        )
        rivals = [tagging for tagging, score in scores.items() if score == best] if own <= best else [gold]
        after = as_table(model)
        assert any(
            all(
                value == before[key] + phi(sentence, gold)[key] - phi(sentence, rival)[key]
                for key, value in after.items()
            )
            for rival in rivals
        )


def test_a_batch_equals_its_sentences_with_new_tags_and_features_on_the_way(tmp_path):
    X, y = (
        first + later for first, later in zip(sentences(20, tags="AB"), sentences(40, 1, "CDEFGHIJKL"), strict=True)
    )
    X[30:30], y[30:30] = [[]], [[]]
    whole, single = ol.StructuredPerceptron(), ol.StructuredPerceptron()
    trace = whole.learn_many(X, y)
    for t, (sentence, tags) in enumerate(zip(X, y, strict=True)):
        assert single.predict_one(sentence) == single.learn_one(sentence, tags) == trace.guesses[t]
        if t == 21:
            single.save(tmp_path / "model")
            single = pickle.loads(pickle.dumps(ol.load(tmp_path / "model")))
    assert set(trace.guesses[0]) == {None}
    assert as_table(single) == as_table(whole)
    assert (single.n_errors, single.n_mistakes) == (trace.errors.sum(), trace.mistakes.sum())
    running = ol.StructuredPerceptron(average=False)
    running.learn_many(X, y)
    assert (whole.base.n_errors, whole.base.n_mistakes) == (running.n_errors, running.n_mistakes)


@pytest.mark.parametrize(
    ("sentence", "tags", "message"),
    [(["the", "dog"], ["A", "B"], "a token.*must be a list"), ([["new"], [3]], ["A", "B"], "must be a string, not 3"),
     ([["new"], [["x"]]], ["A", "B"], "must be a string"), ([["new"]], ["Z", "B"], "1 tokens but 2 tags"),
     ([["new"], ["b"]], ["Z", None], "missing"), ([["new"], ["b"]], "AB", "must be a list")],
)  # fmt: skip
def test_a_refused_sentence_is_named_and_changes_nothing(sentence, tags, message):
    model = ol.StructuredPerceptron()
    model.learn_many(*sentences(5))
    before = pickle.dumps(model)
    with pytest.raises(ol.InputError, match=f"row 1: .*{message}"):
        model.learn_many([[["fresh"]], sentence], [["Y"], tags])
    assert pickle.dumps(model) == before


def test_tagging_finds_exactly_the_names_met_so_far():
    model = ol.StructuredPerceptron(average=False, classes=("A", "B"))
    names = ["ab", *(f"é{number}" for number in range(150))]
    lookalike = "\u6261"  # Python gives it the hash of "ab"
    for name in names:
        assert model.score_one([[name]]) == 0
        model.learn_one([[name]], ["B"])
        assert model.score_one([[lookalike, name.encode().decode(), "unseen"]]) == 1
    assert model.score_one([names]) == len(names)
    with pytest.raises(ol.InputError, match="must be a string"):
        model.predict_one([[["ab"]]])


def test_conll_columns_train_to_a_perfect_chunk_f1(tmp_path):
    (tmp_path / "data.txt").write_text("The DT B-NP\n# # I-NP\nfell VBD B-VP\n\n\nIt PRP B-NP\n. . O\n")
    X, y = io.read(tmp_path / "data.txt")
    assert y == [["B-NP", "I-NP", "B-VP"], ["B-NP", "O"]]
    assert {"w[0:1]=#", "c2[-1:2]=DT|#|VBD", "w[-2:-1]=<s>"} <= set(X[0][1])
    model = ol.StructuredPerceptron()
    assert model.learn_many(X, y, epochs=50, until_converged=True).converged
    assert progressive(model.base, X, y).overall() == {"error_rate": 0, "accuracy": 1, "chunk_f1": 1}
    tokens, tags = io.read(tmp_path / "data.txt", label=2)
    assert (tags[1], any("PRP" in name or "NP" in name for name in tokens[1][0])) == (["PRP", "."], False)
    (tmp_path / "data.txt").write_text("The DT B-NP\n\nIt B-NP\n")
    with pytest.raises(ol.FileError, match="line 3: there are 2 columns"):
        io.read(tmp_path / "data.txt")


def test_conllu_ranges_are_not_words_and_a_form_may_hold_spaces(tmp_path):
    rows = [
        ("1-2", "du", "_"),
        ("1", "de", "ADP"),
        ("2", "le", "DET"),
        ("2.1", "x", "X"),
        ("3", "10 000", "NUM"),
    ]
    text = "# text = du 10 000\n" + "".join(f"{n}\t{form}\t_\t{tag}" + "\t_" * 6 + "\n" for n, form, tag in rows)
    (tmp_path / "data").write_text(text)
    X, y = io.read(tmp_path / "data")
    assert (y, "w[0:1]=10 000" in X[0][2]) == ([["ADP", "DET", "NUM"]], True)
    (tmp_path / "data.conllu").write_text(text + "4\tshort\n")
    with pytest.raises(ol.FileError, match="line 7"):
        io.read(tmp_path / "data.conllu")
