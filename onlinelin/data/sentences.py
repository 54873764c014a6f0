"""From the user's sentences and tags to flat arrays, and back."""

from collections.abc import Iterable, Mapping
from itertools import accumulate, chain, islice, pairwise
from typing import Any

import numpy as np

from onlinelin.data.labels import Labels
from onlinelin.engine.tagging.name_index import NameIndex
from onlinelin.engine.tagging.viterbi import Text
from onlinelin.errors import InputError
from onlinelin.limits import MAX_TAGS


def listed(items: Any, what: str, row: int | None = None) -> list[Any]:
    if type(items) is list:
        return items
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"{what} must be a list, not {items!r:.60}", row)
    return list(items)


def encode_text(X: Any, names: NameIndex, *, learning: bool) -> Text:
    """New names are added if `learning`, and else left out."""
    sentences = [listed(sentence, "a sentence", row) for row, sentence in enumerate(listed(X, "X"))]
    tokens = list(chain.from_iterable(sentences))
    if not set(map(type, tokens)) <= {list}:
        what = "a token, which holds feature names,"
        tokens = [listed(token, what, row) for row, sentence in enumerate(sentences) for token in sentence]
    sentence_starts = np.array([0, *accumulate(map(len, sentences))], np.intp)
    features, token_starts = np.empty(sum(map(len, tokens)), np.uint32), np.zeros(len(tokens) + 1, np.intp)
    known = len(names)
    count = names.gather(tokens, features, token_starts, learning=learning)
    if count < 0 or not all(isinstance(name, str) for name in islice(reversed(names.numbers), len(names) - known)):
        position, name = next(
            (t, name) for t, token in enumerate(tokens) for name in token if not isinstance(name, str)
        )
        raise InputError(f"a feature name must be a string, not {name!r:.60}", sentence_of(position, sentence_starts))
    return Text(features[:count], token_starts, sentence_starts)


def encode_tags(y: Any, text: Text, labels: Labels) -> Any:
    taggings = [listed(tags, "a sentence's tags", row) for row, tags in enumerate(listed(y, "y"))]
    lengths = np.diff(text.sentence_starts).tolist()
    if len(taggings) != len(lengths):
        raise InputError(f"there are {len(lengths):,} sentences but {len(taggings):,} lists of tags")
    for row, (tags, length) in enumerate(zip(taggings, lengths, strict=True)):
        if len(tags) != length:
            raise InputError(f"the sentence has {length:,} tokens but {len(tags):,} tags", row)
    try:
        codes = labels.encode(list(chain.from_iterable(taggings)), sum(lengths))
    except InputError as error:
        raise InputError(error.cause, sentence_of(error.row or 0, text.sentence_starts)) from None
    if labels.n_outputs > MAX_TAGS:
        row = sentence_of(int((codes >= MAX_TAGS).argmax()), text.sentence_starts)
        raise InputError(f"there are more than {MAX_TAGS:,} tags, which is the limit", row)
    return codes


def decode_tags(codes: Any, sentence_starts: Any, labels: Labels) -> list[list[Any]]:
    tags = list(map([*labels.guesses[1:], None].__getitem__, codes.tolist()))
    return [tags[start:stop] for start, stop in pairwise(sentence_starts.tolist())]


def sentence_of(token: int, sentence_starts: Any) -> int:
    return int(np.searchsorted(sentence_starts, token, "right")) - 1
