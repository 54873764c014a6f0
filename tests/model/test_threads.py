"""One model, shared by threads, and interrupted."""

import enum
import numbers
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import onlinelin as ol
from onlinelin.features import BagOfWords
from tests.model.kinds import EACH_KIND, KINDS, OWN, assert_equal_models, state_of


@pytest.fixture
def hasty_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def at_line(number, action, work):
    """Call `work`, and `action` at the given line of the package that it runs. Return whether that was reached."""
    count = 0

    def trace(frame, event, _):
        nonlocal count
        if "onlinelin" not in frame.f_globals.get("__name__", ""):
            return None
        count += event == "line"
        if count == number and event == "line":
            action()
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(None)
    return count >= number


@pytest.mark.parametrize("name", ["perceptron", "standardised"])
@pytest.mark.parametrize("paused", ["learner", "predictor"])
def test_a_switch_at_any_line_loses_nothing(name, paused):
    """A learner that makes the arrays grow, and a predictor: one pauses at each line in turn while the other runs."""
    kind = KINDS[name]
    X, y = kind.examples(np.random.default_rng(0), 0, 12)
    wide = {f"new{j}": 1.0 for j in range(40)}
    start = kind.model.fresh()
    start.learn_many(X, y)
    expected = pickle.loads(state_of(start))
    allowed = [expected.score_one(X[0]).tolist()]
    for example in [(wide, "new class"), *zip(X, y, strict=True)]:
        expected.learn_one(*example)
        allowed.append(expected.score_one(X[0]).tolist())

    def play(line):
        model, seen = pickle.loads(state_of(start)), []
        jobs = {
            "learner": lambda: model.learn_one(wide, "new class"),
            "predictor": lambda: seen.append(model.score_one(X[0]).tolist()),
        }
        work = jobs.pop(paused)
        other = threading.Thread(target=jobs.popitem()[1])
        if not at_line(line, lambda: (other.start(), other.join(0.002)), work):
            return False
        other.join()
        for example in zip(X, y, strict=True):
            model.learn_one(*example)
            assert model.score_one(X[0]).tolist() in allowed
        assert seen[0] in allowed[:2]
        assert_equal_models(model, expected, X)
        return True

    line = 1
    while play(line):
        line += 1 + line // 150
    assert line > 100


@pytest.mark.parametrize("kind", EACH_KIND)
def test_random_calls_from_many_threads_equal_a_replay(kind, tmp_path, hasty_switches):
    """Each learner uses one example, so the order of the rounds can be read from the counters of the copies."""
    rng = np.random.default_rng(1)
    X, y = kind.examples(rng, 0, 240)
    model, replay, copies = kind.model.fresh(), kind.model.fresh(), []
    turn, learnt = threading.Lock(), 0

    def learn():
        nonlocal learnt
        while True:
            with turn:  # only to fix the order; readers do not take it
                if learnt == len(X):
                    return
                size = min(1 + 4 * (learnt % 7 == 0), len(X) - learnt)
                rows = slice(learnt, learnt + size)
                model.learn_many(X[rows], y[rows]) if size > 1 else model.learn_one(X[learnt], y[learnt])
                learnt += size

    def read(seed):
        own = np.random.default_rng(seed)
        for _ in range(400):
            if learnt == len(X):
                break
            model.predict_one(X[own.integers(len(X))])
            model.predict_many(X[:5])
            if seed == 0:
                copies.append(pickle.loads(pickle.dumps(model)))
            elif seed == 1:
                model.save(tmp_path / "model")
                copies.append(ol.load(tmp_path / "model", **OWN))

    with ThreadPoolExecutor(5) as pool:
        for job in [*(pool.submit(read, seed) for seed in range(3)), pool.submit(learn), pool.submit(learn)]:
            job.result()
    for twin in sorted([*copies[:: len(copies) // 20 + 1], model], key=lambda twin: twin.n_seen):
        replay.learn_many(X[replay.n_seen : twin.n_seen], y[replay.n_seen : twin.n_seen])
        assert_equal_models(twin, replay, X[:5])


def test_learners_wait_their_turn(hasty_switches):
    """Each row has a feature of its own, so any order of the rounds gives the same weights."""
    model = ol.Perceptron(fit_intercept=False, classes=(0, 1))

    def learn(thread):
        for start in range(0, 600, 20):
            rows = [{(thread, number): number + 1.0} for number in range(start, start + 20)]
            model.learn_many(rows[:10], [1] * 10)
            for row in rows[10:]:
                model.learn_one(row, 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(learn, range(4)))
    assert model.n_seen == model.width == 2400
    assert_array_equal(model.weights, [number + 1.0 for _, number in model.feature_names])


def test_batches_are_predicted_side_by_side():
    together = threading.Barrier(2, timeout=20)
    meets = []

    def kernel(A, B):
        if meets:
            together.wait()
        return A @ B.T

    model = ol.KernelPerceptron(kernel)
    model.learn_many(np.eye(3), [0, 1, 0])
    meets.append(True)
    with ThreadPoolExecutor(2) as pool:
        assert_array_equal(*pool.map(model.score_many, [np.eye(3)] * 2))


def test_bags_of_words_share_no_buffer(hasty_switches):
    texts = [f"w{number} " * 50 for number in range(400)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(BagOfWords().transform_one, texts)) == [{text.split()[0]: 50} for text in texts]


def test_a_signal_handler_can_save_at_any_line_but_not_learn():
    kind = KINDS["standardised"]
    X, y = kind.examples(np.random.default_rng(0), 0, 60)
    refusals = []

    def handler():
        assert pickle.loads(pickle.dumps(model)).n_seen in (5, 60)
        try:
            model.learn_many([], [])
        except RuntimeError as error:
            refusals.append(str(error))

    for line in range(1, 400, 9):
        model = kind.model.fresh()
        model.learn_many(X[:5], y[:5])
        assert at_line(line, handler, lambda: model.learn_many(X[5:], y[5:]))  # noqa: B023
    assert "from within one of its own calls" in refusals[-1]


class Impatient(enum.Enum):
    KEY = 1

    def __hash__(self):
        if ARMED:
            raise KeyboardInterrupt
        return 1


class Slow:
    def __float__(self):
        raise KeyboardInterrupt


class Unreal:
    def __float__(self):
        raise ValueError


numbers.Real.register(Slow)
numbers.Number.register(Unreal)
ARMED = []


@pytest.mark.parametrize(("value", "error"), [(Slow(), KeyboardInterrupt), (Unreal(), ol.InputError)])
def test_a_failure_while_dicts_are_read_is_not_swallowed(value, error):
    model = ol.Perceptron()
    model.learn_one({"a": 1.0}, 1)
    before = state_of(model)
    with pytest.raises(error):
        model.learn_many([{"b": 1.0}, {"c": value}, {"d": 1.0}], [0, 1, 0])
    with pytest.raises(error):
        model.learn_one({"b": 1.0, "c": value}, 0)
    assert state_of(model) == before


def test_compiled_code_runs_no_python_of_a_key():
    model, row = ol.Perceptron(), {"a": 1.0, Impatient.KEY: 2.0}
    model.learn_one({"a": 1.0}, 1)
    ARMED.append(True)
    try:
        model.learn_one(row, 0)
        model.learn_many([row], [0])
    finally:
        ARMED.clear()
    assert model.feature_names == ["a", "Impatient.KEY"]


@pytest.mark.parametrize("n_before", [0, 10])
def test_ctrl_c_stops_a_long_batch_and_keeps_the_rows_learnt(n_before):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(6000, 500)), rng.integers(2, size=6000)
    model, replay = (ol.AROW(covariance="full") for _ in range(2))
    replay.learn_many(X[:10], y[:10])
    model.learn_many(X[:n_before], y[:n_before])
    main = threading.get_ident()

    def interrupt():
        while model.n_seen < 20:
            threading.Event().wait(0.001)
        signal.pthread_kill(main, signal.SIGUSR1)

    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    thread = threading.Thread(target=interrupt)
    thread.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            model.learn_many(X[n_before:], y[n_before:])
    finally:
        thread.join()
        signal.signal(signal.SIGUSR1, previous)
    assert 20 <= model.n_seen < 3000
    replay.learn_many(X[10 : model.n_seen], y[10 : model.n_seen])
    assert_array_equal(model.weights, replay.weights)


def test_a_trace_that_would_take_all_memory_is_refused_at_once():
    model = ol.Perceptron()
    with pytest.raises(ol.ParameterError, match="trace=False"):
        model.learn_many(np.ones((10**6, 1)), np.ones(10**6), epochs=1000)
    assert (model.n_seen, model.classes) == (0, ())
    assert model.learn_many([[1.0]], [1], epochs=10**9, until_converged=True).epochs == 2
