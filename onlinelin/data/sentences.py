"""From the user's sentences and tags to flat arrays, and back."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain, pairwise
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
    sentence_starts = np.array([0, *accumulate(map(len, sentences))], np.intp)
    tokens = list(chain.from_iterable(sentences))
    text = _gathered(tokens, sentence_starts, names, learning) if set(map(type, tokens)) <= {list} else None
    if text is None:
        tokens = [_plain_token(token, row) for row, sentence in enumerate(sentences) for token in sentence]
        text = _gathered(tokens, sentence_starts, names, learning)
    if text is None:
        raise MemoryError
    return text


def _gathered(tokens: list[list[Any]], sentence_starts: Any, names: NameIndex, learning: bool) -> Text | None:
    features = np.empty(sum(map(len, tokens)), np.uint32)
    token_starts = np.zeros(len(tokens) + 1, np.intp)
    count = names.gather(tokens, features, token_starts, learning=learning)
    return None if count < 0 else Text(features[:count], token_starts, sentence_starts)


def _plain_token(token: Any, row: int) -> list[str]:
    """Return a token's feature names. A dict is read as python-crfsuite reads one whose weights are all 1."""
    if isinstance(token, Mapping):
        token = list(_names_in(token, "", row))
    names = listed(token, "a token, which holds feature names,", row)
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"a feature name must be a string, not {name!r:.60}", row)
    return list(map(str.__str__, names))


def _names_in(features: Mapping[Any, Any], prefix: str, row: int) -> Iterator[str]:
    for key, value in features.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):
            yield from _names_in(value, f"{name}:", row)
        elif isinstance(value, str | list | set):
            yield from (f"{name}:{item}" for item in ([value] if isinstance(value, str) else sorted(value)))
        elif value == 1:
            yield name
        elif value != 0:
            raise InputError(f"a token's features are present or absent, but {name!r} has the value {value!r:.60}", row)


def encode_tags(y: Any, text: Text, labels: Labels, counted: Any) -> Any:
    taggings = [listed(tags, "a sentence's tags", row) for row, tags in enumerate(listed(y, "y"))]
    lengths = np.diff(text.sentence_starts).tolist()
    if len(taggings) != len(lengths):
        raise InputError(f"there are {len(lengths):,} sentences but {len(taggings):,} lists of tags")
    for row, (tags, length) in enumerate(zip(taggings, lengths, strict=True)):
        if len(tags) != length:
            raise InputError(f"the sentence has {length:,} tokens but {len(tags):,} tags", row)
    try:
        counted_tokens = None if counted is None else np.repeat(counted, lengths)
        codes = labels.encode(list(chain.from_iterable(taggings)), counted_tokens)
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
