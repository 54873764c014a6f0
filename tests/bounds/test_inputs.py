import numpy as np
import pytest

import onlinelin as ol
from bounds.inputs import as_signs


@pytest.mark.parametrize(
    "labels", [[-1, 1], [1, 0], [True, False], [1, 2], [2, 1], [0, -1], [2, 0], ["b", "a"], ["a", 1], [0.5, 1.0]]
)
def test_labels_get_the_sides_that_the_learners_give_them(labels):
    model = ol.Perceptron(fit_intercept=False)
    model.learn_many(np.eye(2), labels)
    assert as_signs(labels, 2).tolist() == model.weights.tolist()


def test_declared_classes_decide_the_sides():
    assert as_signs([1, 0, 1], 3, classes=(1, 0)).tolist() == [-1, 1, -1]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1, None, 1], {}, "row 1: a label must be"),
        ([1.0, 1.0, np.nan], {}, "row 2: a label must be"),
        (["a", "a", "c"], {"classes": ("a", "b")}, "row 2: the label 'c' is a third one"),
        ([1, "no", 1], {"sides_differ": True}, "row 1: the label 'no' could be either side"),
    ],
)
def test_a_bad_label_is_named_with_its_row(labels, options, message):
    with pytest.raises(ol.InputError, match=message):
        as_signs(labels, 3, **options)
