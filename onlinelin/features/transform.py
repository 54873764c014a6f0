"""What a step of a pipeline does."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

from onlinelin.data.importance import counted_rows
from onlinelin.data.inputs import Example, Examples, Rows, each_example, first_rows
from onlinelin.errors import OnlinelinError
from onlinelin.model.base import Model
from onlinelin.model.call import Call
from onlinelin.model.component import Declared, Guarded


class Transform(Guarded):
    """A step of a pipeline. To write one, subclass this with its parameters as fields, and write `transform_one`.

    One that learns also declares its state with `onlinelin.state`, and changes it in `learn_one`. It is saved with
    its pipeline, and `load(path, transform=YourClass)` opens that.

    >>> import onlinelin
    >>> class Novelty(Transform):
    ...     counts = onlinelin.state({})
    ...
    ...     def transform_one(self, x):
    ...         return {"novelty": 1 / (1 + self.counts.get(x, 0))}
    ...
    ...     def learn_one(self, x):
    ...         self.counts[x] = self.counts.get(x, 0) + 1
    >>> model = onlinelin.features.Pipeline(Novelty(), onlinelin.Perceptron())
    >>> _ = model.learn_many(["a", "b", "a"], [1, 1, 0])
    >>> model.transform_many(["a", "c"])
    [{'novelty': 0.3333333333333333}, {'novelty': 1.0}]
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self._values = {name: copy.deepcopy(declared.start) for name, declared in self._declared.items()}

    def transform_one(self, x: Example) -> Example:
        """Return one example as the next step should get it. This must not change the transform."""
        raise NotImplementedError

    def transform_many(self, X: Examples) -> Examples:
        """Return `transform_one` of each row."""
        return [self._at_row(self.transform_one, x, row) for row, x in enumerate(each_example(X))]

    def learn_one(self, x: Example) -> None:
        """Learn from an example, after it has been transformed."""

    @property
    def has_state(self) -> bool:
        """Whether learning changes it."""
        return type(self).learn_one is not Transform.learn_one

    @property
    def _gives_numbers(self) -> bool:
        """Whether its rows are sure to need no `Table`."""
        return type(self).__module__.startswith(f"{__package__}.")

    def _stages(self) -> tuple["Transform", ...]:
        """Return the steps that a pipeline runs for it."""
        return (self,)

    def _at_once(self, x: Example) -> Example | None:
        """Return an example transformed, if learning it would change nothing here; else None. It holds no guard.

        Only a compiled shortcut gets the result, and that declines whatever is not plain finite numbers.
        """
        return None

    def _one(self, x: Example, call: Call | None) -> Example:
        """Transform one example, in whichever form the next step takes most quickly. With a call, learn from it."""
        if type(x) is Rows:
            x = next(each_example(x))
        transformed = self.transform_one(x)
        if call and self.has_state:
            call.on_success(lambda: self.learn_one(x))
        return transformed

    def _many(self, X: Examples, call: Call) -> Examples:
        """Transform many rows in the same way. If the call learns, so does the transform, and says how to undo that."""
        X = X.public() if type(X) is Rows else X
        if not (call.is_learning and self.has_state):
            return self.transform_many(X)
        before = copy.deepcopy(self._values)

        def undo(n_learnt: int) -> None:
            self._values = before
            self._learn_each(first_rows(X, n_learnt), call)

        call.on_failure(undo)
        call.is_repeatable = False
        return self._learn_each(X, call)

    def _learn_each(self, X: Examples, call: Call) -> list[Example]:
        counted = counted_rows(call.weights, call.n or 0)
        transformed = []
        for row, x in enumerate(each_example(X)):
            transformed.append(self._at_row(self.transform_one, x, row))
            if counted is None or counted[row : row + 1].all():
                self.learn_one(x)
        return transformed

    def _can_mix(self) -> bool:
        """Return whether copies that have learnt from different shards can be made one."""
        return not self.has_state

    def _mixed(self, copies: Sequence[Self], learner: Model) -> Self:
        """Return the one transform that stands for these copies, in front of their mixed learner."""
        return self.fresh()

    def _at_row(self, method: Any, x: Example, row: int) -> Example:
        try:
            return method(x)
        except OnlinelinError as error:
            raise type(error)(error.cause, row) from None

    def _read_declared(self, declared: Declared) -> Any:
        return self._values[declared.name]

    def _write_declared(self, declared: Declared, value: Any) -> None:
        self._values[declared.name] = value

    def _advice_on_setting(self, name: str) -> str:
        if name in self._parameters:
            return super()._advice_on_setting(name)
        return f"a transform declares its state in its class, as `{name} = onlinelin.state(start)`"

    def _snapshot(self) -> dict[str, Any]:
        return dict(self._values)

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        if snapshot.keys() != self._values.keys():
            raise ValueError(f"it holds {sorted(snapshot)}, where its class declares {sorted(self._values)}")
        self._values = dict(snapshot)
