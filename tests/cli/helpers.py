"""Small files for the commands."""

from pathlib import Path

from numpy.testing import assert_array_equal

import onlinelin as ol


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def libsvm(X, y):
    return "".join(
        f"{label} {' '.join(f'{j}:{value!r}' for j, value in enumerate(x) if value)}\n"
        for x, label in zip(X.tolist(), y, strict=True)
    )


def weights_of(model):
    if not hasattr(model, "shares"):
        return model.weights
    return [*model.shares, *(weight for k in range(len(model.shares)) for weight in model.member(k).weights.flat)]


def assert_same_model(first, second):
    first = ol.load(first)
    second = ol.load(second)
    assert repr(first) == repr(second)
    assert_array_equal(weights_of(first), weights_of(second))
    assert first.n_seen == second.n_seen
    assert first.n_errors == second.n_errors
    assert first.n_updates == second.n_updates
