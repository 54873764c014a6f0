"""Tagged sentences, from CoNLL-2000's columns or from CoNLL-U, with a default template of features."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from onlinelin.io.examples import Examples
from onlinelin.io.options import Options
from onlinelin.io.sources import Source

_BATCH = 1000
Sentence = tuple[int, list[Sequence[str]], list[str] | None]
"""Its first line, its columns, and its tags."""


def token_features(words: Sequence[str], *columns: Sequence[str]) -> list[list[str]]:
    """The default features of a sentence's tokens, from its words and any further columns, such as POS tags.

    Words within two tokens, the two bigrams that touch the token, and its lower case, shape, and first and
    last letters. From each further column: values within two tokens, with their bigrams and trigrams.
    """
    lower = [word.lower() for word in words]
    features = [
        ["bias"] * len(words),
        *_window("w", words, ((-2, 1), (-1, 1), (0, 1), (1, 1), (2, 1), (-1, 2), (0, 2))),
        [f"lower={word}" for word in lower],
        [f"shape={_shape(word)}" for word in words],
        *([f"prefix{size}={word[:size]}" for word in lower] for size in (1, 2, 3)),
        *([f"suffix{size}={word[-size:]}" for word in lower] for size in (1, 2, 3, 4)),
    ]
    spans = [(start, size) for size in (1, 2, 3) for start in range(-2, 4 - size)]
    for number, column in enumerate(columns, 2):
        features += _window(f"c{number}", column, spans)
    return list(map(list, zip(*features, strict=True)))


def _window(name: str, values: Sequence[str], spans: Sequence[tuple[int, int]]) -> Iterator[list[str]]:
    padded = ["<s>", "<s>", *values, "</s>", "</s>"]
    for start, size in spans:
        prefix, shifted = (
            f"{name}[{start}:{start + size}]=",
            (padded[2 + start + k :][: len(values)] for k in range(size)),
        )
        yield [prefix + gram for gram in map("|".join, zip(*shifted, strict=True))]


def _shape(word: str) -> str:
    kinds = (
        "X" if letter.isupper() else "x" if letter.isalpha() else "9" if letter.isdigit() else letter for letter in word
    )
    return "".join(kind for kind, _ in groupby(kinds))


def read_columns(source: Source, options: Options) -> Iterator[Examples]:
    """One token a line. The label is the last column, or the one numbered; those before it are the input."""
    schema = dict(options.schema) if options.schema and "inputs" in options.schema else {}

    def parse(first: int, lines: list[str]) -> Sentence | None:
        rows = [line.split() for line in lines]
        if rows[0][0] == "-DOCSTART-":
            return None
        label = str(options.label or len(rows[0]))
        if not schema and not (label.isdecimal() and 2 <= int(label) <= len(rows[0])):
            raise source.error(first, f"the label must be one of the columns 2 to {len(rows[0])}, not {label!r}")
        inputs, width = schema.setdefault("inputs", int(label) - 1), widths.setdefault("all", len(rows[0]))
        for line, row in enumerate(rows, first):
            if len(row) != width or width < inputs + options.labelled:
                raise source.error(
                    line,
                    f"there are {len(row)} columns, where {max(width, inputs + options.labelled)} are due",
                )
        columns = list(zip(*rows, strict=True))
        return first, list(columns[:inputs]), list(columns[inputs]) if options.labelled else None

    widths: dict[str, int] = {}
    return _batches(source, options, parse, schema)


def read_universal(source: Source, options: Options) -> Iterator[Examples]:
    """The label is a field's name, "upos" by default. Ranges such as 3-4, and empty nodes, are not words."""
    import conllu

    schema = {"field": (options.schema or {}).get("field", str(options.label or "upos").lower())}
    fields = conllu.parser.DEFAULT_FIELDS
    as_written = dict.fromkeys(fields[1:], lambda values, position: values[position])

    def parse(first: int, lines: list[str]) -> Sentence | None:
        if schema["field"] not in fields[2:]:
            raise source.error(first, f"the label must be one of {', '.join(fields[2:])}, not {schema['field']!r}")
        for line, text in enumerate(lines, first):
            if not text.startswith("#") and text.count("\t") != len(fields) - 1:
                raise source.error(line, f"a CoNLL-U word has {len(fields)} fields separated by tabs")
        try:
            tokens = conllu.parse_token_and_metadata("\n".join(lines), field_parsers=as_written)
        except conllu.exceptions.ParseException as error:
            raise source.error(first, f"in the sentence that starts here: {error}") from None
        words = [token for token in tokens if isinstance(token["id"], int)]
        tags = [word[schema["field"]] for word in words] if options.labelled else None
        return (first, [[word["form"] for word in words]], tags) if words else None

    return _batches(source, options, parse, schema)


def _batches(
    source: Source,
    options: Options,
    parse: Callable[[int, list[str]], Sentence | None],
    schema: dict[str, Any],
) -> Iterator[Examples]:
    sentences = filter(None, (parse(first, lines) for first, lines in _paragraphs(source)))
    for _, group in groupby(enumerate(sentences), lambda numbered: numbered[0] // _BATCH):
        lines, columns, tags = zip(*(sentence for _, sentence in group), strict=True)
        X, y = [token_features(*own) for own in columns], list(tags) if options.labelled else None
        yield Examples(X, y, source.name, np.array(lines), schema=schema, progress=source.progress)


def _paragraphs(source: Source) -> Iterator[tuple[int, list[str]]]:
    first, paragraph = 1, list[str]()
    for before, block in source.numbered_blocks(2**20):
        for number, line in enumerate(block.splitlines(), before + 1):
            if line.strip():
                first = first if paragraph else number
                try:
                    paragraph.append(line.decode())
                except UnicodeDecodeError:
                    raise source.error(number, "the text is not UTF-8; name its encoding with --encoding") from None
            elif paragraph:
                yield first, paragraph
                paragraph = []
    if paragraph:
        yield first, paragraph
