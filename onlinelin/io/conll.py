"""Tagged sentences, from CoNLL-2000's columns or from CoNLL-U, with a default template of features."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from onlinelin.errors import FileError
from onlinelin.io.examples import Examples
from onlinelin.io.faults import Faults
from onlinelin.io.options import Options, Schema
from onlinelin.io.sources import NOT_UTF8, Source

_BLOCK_BYTES = 2**20
_BATCH = 1000
_BLANKS = re.compile(r"[ \t]+")  # a no-break space may be in a token
_UP_TO_BLANK_LINE = re.compile(rb"(?s).*(?:\n[ \t\r]*\n|\r[ \t]*\r\n?)")


class _Sentence(NamedTuple):
    line: int
    columns: list[Sequence[str]]
    tags: list[str]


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
        prefix = f"{name}[{start}:{start + size}]="
        shifted = (padded[2 + start + k :][: len(values)] for k in range(size))
        yield [prefix + gram for gram in map("|".join, zip(*shifted, strict=True))]


def _shape(word: str) -> str:
    return "".join(kind for kind, _ in groupby(map(_letter_kind, word)))


def _letter_kind(letter: str) -> str:
    if letter.isupper():
        return "X"
    if letter.isalpha():
        return "x"
    return "9" if letter.isdigit() else letter


def read_columns(source: Source, options: Options) -> Generator[Examples, None, None]:
    """Read one token a line. The label is the last column, or the one numbered; those before it are the input."""
    schema = dict(options.schema) if options.schema and "inputs" in options.schema else {}
    width = 0

    def parse(first: int, lines: list[str]) -> _Sentence | None:
        nonlocal width
        rows = [_BLANKS.split(line.strip(" \t")) for line in lines]
        if rows[0][0] == "-DOCSTART-":
            first += 1
            del rows[0]
        if not rows:
            return None
        width = width or len(rows[0])
        if not schema:
            label = str(options.label or width)
            if not (label.isdecimal() and 2 <= int(label) <= width):
                raise source.error(first, f"the label must be one of the columns 2 to {width}, not {label!r}")
            schema["inputs"] = int(label) - 1
        n_inputs = schema["inputs"]
        n_due = max(width, n_inputs + 1 if options.labelled else n_inputs)
        for line, row in enumerate(rows, first):
            if len(row) != width or width < n_due:
                raise source.error(line, f"there are {len(row)} columns, where {n_due} are due")
        columns = list(zip(*rows, strict=True))
        return _Sentence(first, list(columns[:n_inputs]), list(columns[n_inputs]) if options.labelled else [])

    return _batches(source, options, parse, schema)


def read_universal(source: Source, options: Options) -> Generator[Examples, None, None]:
    """Read CoNLL-U or CoNLL-X. The label is a field, "upos" by default. Ranges and empty nodes are not words."""
    import conllu

    if options.schema and "inputs" in options.schema:  # the model took such a file as plain columns
        return read_columns(source, options)

    schema = {"field": (options.schema or {}).get("field", str(options.label or "upos").lower())}
    fields = conllu.parser.DEFAULT_FIELDS
    if schema["field"].isdecimal() and 1 <= int(schema["field"]) <= len(fields):
        schema["field"] = fields[int(schema["field"]) - 1]
    as_written = dict.fromkeys(fields[1:], lambda values, position: values[position])

    def parse(first: int, lines: list[str]) -> _Sentence | None:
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
        if not words:
            return None
        return _Sentence(first, [[word["form"] for word in words]], [word[schema["field"]] for word in words])

    return _batches(source, options, parse, schema)


def _batches(
    source: Source, options: Options, parse: Callable[[int, list[str]], _Sentence | None], schema: Schema
) -> Generator[Examples, None, None]:
    for before, block in source.numbered_blocks(_BLOCK_BYTES, _whole_sentences):
        paragraphs = list(_paragraphs(before, block.text))
        faults = Faults(options.skip_bad)
        for start in range(0, len(paragraphs), _BATCH):
            batch = []
            for first, lines in paragraphs[start : start + _BATCH]:
                try:
                    sentence = parse(first, [_decoded(source, *line) for line in enumerate(lines, first)])
                except FileError as error:
                    faults.add(first, error)
                else:
                    batch += [sentence] if sentence else []
            yield Examples(
                [token_features(*sentence.columns) for sentence in batch],
                [sentence.tags for sentence in batch] if options.labelled else None,
                source.name,
                np.array([sentence.line for sentence in batch], np.int64),
                schema=schema,
                progress=block.progress,
                mark=block.mark,
                skipped=faults.take(),
            )


def _whole_sentences(text: bytes) -> int:
    found = _UP_TO_BLANK_LINE.match(text)
    return found.end() if found else 0


def _paragraphs(before: int, text: bytes) -> Iterator[tuple[int, list[bytes]]]:
    """Yield each run of lines that are not blank, with the number of its first."""
    numbered = enumerate(text.splitlines(), before + 1)
    for is_blank, group in groupby(numbered, lambda pair: not pair[1].strip()):
        if not is_blank:
            lines = list(group)
            yield lines[0][0], [line for _, line in lines]


def _decoded(source: Source, number: int, line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        raise source.error(number, NOT_UTF8) from None
