"""The owner of a tagger's arrays."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from onlinelin.engine.chain import WORK_AT_ONCE
from onlinelin.engine.memory import Snapshot, aligned_zeros, fill
from onlinelin.engine.stage import Record
from onlinelin.engine.state import Floats
from onlinelin.engine.tagging import viterbi
from onlinelin.engine.tagging.name_index import NameIndex
from onlinelin.engine.tagging.viterbi import COUNTERS, Chain, Text
from onlinelin.errors import InputError
from onlinelin.jit.simd import LANES
from onlinelin.limits import MAX_TAGS, MAX_WEIGHTS


class Tagged(NamedTuple):
    text: Text
    tags: Any


class TaggingMachine:
    def __init__(self, average: bool, update: int, rate: float, epsilon: float) -> None:
        self.names = NameIndex()
        self._n_planes = 2 if average else 1
        ledger = np.zeros(1, viterbi.LEDGER)
        for name, value in {
            "average": average,
            "update": update,
            "rate": rate,
            "epsilon": epsilon,
            "n_rows": 1,
        }.items():
            ledger[name] = value
        self._chain = Chain(np.zeros((1, 0)), np.zeros(0, np.uint32), np.zeros((0, 0)), ledger)

    def __getitem__(self, counter: str) -> int:
        return int(self._chain.ledger[counter][0])

    def __setitem__(self, counter: str, value: int) -> None:
        self._chain.ledger[counter] = value

    def reserve(self, n_tags: int) -> None:
        """Make room for every name, and this many tags. Memory for a row is not touched until the row is used."""
        old = self._chain
        width = len(self.names)
        if width < len(old.row_of) and n_tags <= len(old.transitions):
            return
        lanes = max(len(old.transitions), -(-n_tags // LANES) * LANES, LANES)
        size = self._n_planes * lanes
        if n_tags > MAX_TAGS or size * width > MAX_WEIGHTS:
            raise InputError(f"{width:,} features and {n_tags:,} tags are past the limit of {MAX_WEIGHTS:,} weights")
        capacity = len(old.row_of)
        if width >= capacity:
            capacity = max(min(width * 3 // 2 + 16, MAX_WEIGHTS // size - 1), width + 1)
        rows = aligned_zeros((capacity + 1) * size).reshape(-1, size)
        transitions = aligned_zeros(lanes * size).reshape(-1, size)
        for new, kept in ((rows, self._used_rows()), (transitions, self._used_transitions())):
            new.reshape(len(new), self._n_planes, lanes)[: len(kept), :, : kept.shape[2]] = kept
        self._chain = Chain(rows, np.pad(old.row_of, (0, capacity - len(old.row_of))), transitions, old.ledger)

    def learn(self, examples: Tagged, weights: Floats) -> Record:
        """Make one pass. The record's opinions are the tags guessed."""
        text, tags = examples
        n = len(text.sentence_starts) - 1
        weights = np.resize(weights, n)
        record = Record(np.empty(n), np.empty(n, np.int32), np.empty(len(tags), np.int32))  # type: ignore[arg-type]
        scratch = self._scratch(text)
        for own, part in self._blocks(text):
            outputs = record.scores[own], record.outcomes[own], record.opinions
            viterbi.learner()(self._chain, part, scratch, tags, weights[own], *outputs)
        return record

    def tag(self, text: Text) -> tuple[Floats, Any]:
        """Return the score of each sentence's best tagging, and the tags of all tokens."""
        scores = np.zeros(len(text.sentence_starts) - 1)
        guesses = np.full(len(text.token_starts) - 1, -1, np.int32)
        scratch = self._scratch(text)
        for own, part in self._blocks(text):
            viterbi.tagger()(self._chain, part, scratch, scores[own], guesses)
        return scores, guesses

    def weights(self) -> Floats:
        return self._deployed(self._used_rows())[self._row_of()].T

    def transitions(self) -> Floats:
        return self._deployed(self._used_transitions())

    def snapshot(self) -> Snapshot:
        return {
            "names": list(self.names.numbers)[: len(self._chain.row_of)],
            "counters": {name: self[name] for name in COUNTERS},
            "row_of": self._row_of(),
            "rows": self._used_rows(),
            "transitions": self._used_transitions(),
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        counters = snapshot["counters"]
        row_of = snapshot["row_of"]
        self.names.numbers.update((name, column) for column, name in enumerate(snapshot["names"]))
        is_sound = np.array_equal(np.sort(row_of[row_of != 0]), np.arange(1, counters["n_rows"]))
        if not is_sound or len(self.names) != len(row_of) or not set(map(type, self.names.numbers)) <= {str}:
            raise ValueError("its feature names do not fit its weights")
        self.reserve(counters["known"])
        for name in COUNTERS:
            self[name] = counters[name]
        self._row_of()[:] = row_of
        own = {"rows": self._used_rows(), "transitions": self._used_transitions()}
        fill(own, {name: snapshot[name] for name in own})

    def _blocks(self, text: Text) -> Iterator[tuple[slice, Text]]:
        """Yield runs of sentences, each short enough for Ctrl-C to be heard soon."""
        starts = text.sentence_starts
        n_tokens = WORK_AT_ONCE // (len(self._chain.transitions) ** 2 + 1024)
        start = 0
        while start < len(starts) - 1:
            stop = max(int(starts.searchsorted(starts[start] + n_tokens, "right")) - 1, start + 1)
            yield slice(start, stop), text._replace(sentence_starts=starts[start : stop + 1])
            start = stop

    def _scratch(self, text: Text) -> viterbi.Scratch:
        starts = text.sentence_starts
        return viterbi.scratch_for(int((starts[1:] - starts[:-1]).max(initial=0)), self._chain)

    def _row_of(self) -> Any:
        return self._chain.row_of[: len(self.names)]

    def _used_rows(self) -> Floats:
        return self._by_plane(self._chain.rows[: self["n_rows"]])

    def _used_transitions(self) -> Floats:
        return self._by_plane(self._chain.transitions[: self["known"]])

    def _by_plane(self, rows: Floats) -> Floats:
        """Return a view indexed by row, by weight or sum, and by known tag."""
        return rows.reshape(len(rows), self._n_planes, len(self._chain.transitions))[:, :, : self["known"]]

    def _deployed(self, planes: Floats) -> Floats:
        if self._n_planes == 1:
            return planes[:, 0].copy()
        return planes[:, 0] - planes[:, 1] / max(self["n_rounds"], 1)
