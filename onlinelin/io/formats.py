"""Which format a file is in."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import NamedTuple

from onlinelin.io.options import FORMATS
from onlinelin.io.patterns import DECIMAL
from onlinelin.io.sources import Source, end_of_lines

_SUFFIXES = {f".{name}": name for name in FORMATS} | {".svm": "libsvm", ".tsv": "csv", ".ndjson": "jsonl"}
_PACKINGS = (".gz", ".bz2", ".xz", ".zip")
_NUMBER = DECIMAL.encode()


class _Sign(NamedTuple):
    format: str
    quantifier: Callable[[Iterable[bool]], bool]
    pattern: bytes


# A file has the first of these that its first lines fit.
_SIGNS = (
    _Sign("jsonl", all, rb"\s*([{\[].*|//.*|```\w*)"),
    _Sign("vw", any, rb"\s*(%s\s+){0,3}[^\s|,;]*\s?(\|[^\s|]*[ \t]+)+[^\s|].*" % _NUMBER),
    _Sign("libsvm", any, rb"\s*([^\s,;:]+\s+)?((qid|sid|cost):\S+\s+)*[-+]?[\d.]*\d:[^\s,;:]*(\s.*)?"),
    _Sign("libsvm", any, rb"\s*\d+(,\d+)+(\s+\d+:%s)+\s*" % _NUMBER),  # with several labels, which its parser names
    _Sign("conll", all, rb"\S+([ \t]\S+)*[ \t]([BIESLU]-\S+|O)\s*"),
    _Sign("libsvm", all, rb"\s*%s\s*" % _NUMBER),
)
_TEN_FIELDS = _Sign("conllu", all, rb"[-.\d]+(\t[^\t]*){9}")
_TAG = re.compile(rb"[^a-z\d][^a-z]*")
_ARFF = re.compile(rb"(?i)(?:\s*+%[^\r\n]*+)*+\s*@relation\s")


def recognise(source: Source, *, may_be_lines: bool = False, may_be_dirty: bool = False) -> str:
    """Return the format that the file's name shows, or else its first lines, which may be bare texts for a model.

    If it `may_be_dirty`, a few of those lines need not fit.
    """
    if source.head.startswith(b"PAR1"):
        return "parquet"
    suffixes = [suffix for suffix in PurePath(source.inner_name.lower()).suffixes if suffix not in _PACKINGS]
    named = _SUFFIXES.get(suffixes[-1]) if suffixes else None
    if named not in (None, "conll"):
        return named
    while not _first_lines(source.head[: end_of_lines(source.head)]) and source.extend_head():
        pass
    head = source.head if source.is_all_in_head else source.head[: end_of_lines(source.head)]
    lines = _first_lines(head)
    if may_be_lines:
        return "jsonl" if lines and lines[0].lstrip().startswith(b'{"') else "csv"
    if lines and _fits(_TEN_FIELDS, lines) and (named or b"\t_" in head):
        return "conllu"
    if named or not lines:
        return named or "libsvm"
    if _ARFF.match(head):
        return "arff"
    if may_be_dirty and 2 * sum(line.lstrip().startswith(b'{"') for line in lines) >= len(lines):
        return "jsonl"
    for sign in _SIGNS:
        if _fits(sign, lines):
            return sign.format
    return "conll" if _are_tagged_sentences(head) else "csv"


def _are_tagged_sentences(head: bytes) -> bool:
    """Return whether blank lines part runs of lines that all have as many words, of which the last is a tag."""
    lines = head.strip().splitlines()[:200]
    rows = [line.split() for line in lines if line.strip()]
    n_blank = len(lines) - len(rows)
    is_regular = len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and all(_TAG.fullmatch(row[-1]) for row in rows)
    return is_regular and 0 < n_blank < len(rows) - 1


def _first_lines(text: bytes) -> list[bytes]:
    """Return the starts of the first lines that are neither blank nor comments."""
    lines = [line[:4096] for line in text.splitlines()[:200] if line.strip() and not line.startswith(b"#")]
    return lines[:20]


def _fits(sign: _Sign, lines: list[bytes]) -> bool:
    """Return whether the lines show this sign. Prose can too, so the lines that do not must be few, or bare labels."""
    matches = [bool(re.fullmatch(sign.pattern, line)) for line in lines]
    n_plausible = sum(is_match or len(line.split()) == 1 for is_match, line in zip(matches, lines, strict=True))
    return sign.quantifier(matches) and 2 * n_plausible >= len(lines)
