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
    _Sign("jsonl", all, rb"\s*[{\[].*"),
    _Sign("conllu", all, rb"[-.\d]+(\t[^\t]*){9}"),
    _Sign("vw", any, rb"\s*(%s\s+){0,3}[^\s|,;]*\s?\|[^\s|]*[ \t]+[^\s|].*" % _NUMBER),
    _Sign("libsvm", any, rb"\s*([^\s,;:]+\s+)?(qid:\d+\s+)?-?\d+:[^\s,;:]*(\s.*)?"),
    _Sign("conll", all, rb"\S+([ \t]\S+)*[ \t]([BI]-\S+|O)\s*"),
    _Sign("libsvm", all, rb"\s*%s\s*" % _NUMBER),
)


def recognise(source: Source) -> str:
    """Return the format that the file's name shows, or else its first lines."""
    if source.head.startswith(b"PAR1"):
        return "parquet"
    suffixes = [suffix for suffix in PurePath(source.inner_name.lower()).suffixes if suffix not in _PACKINGS]
    if suffixes and suffixes[-1] in _SUFFIXES:
        return _SUFFIXES[suffixes[-1]]
    while not _first_lines(source.head[: end_of_lines(source.head)]) and source.extend_head():
        pass
    lines = _first_lines(source.head if source.is_all_in_head else source.head[: end_of_lines(source.head)])
    if not lines:
        return "libsvm"
    for sign in _SIGNS:
        if _fits(sign, lines) and (sign.format != "conllu" or b"\t_" in source.head):
            return sign.format
    return "csv"


def _first_lines(text: bytes) -> list[bytes]:
    """Return the starts of the first lines that are neither blank nor comments."""
    lines = [line[:4096] for line in text.splitlines()[:200] if line.strip() and not line.startswith(b"#")]
    return lines[:20]


def _fits(sign: _Sign, lines: list[bytes]) -> bool:
    """Return whether the lines show this sign. Prose can too, so the lines that do not must be few, or bare labels."""
    matches = [bool(re.fullmatch(sign.pattern, line)) for line in lines]
    n_plausible = sum(is_match or len(line.split()) == 1 for is_match, line in zip(matches, lines, strict=True))
    return sign.quantifier(matches) and 2 * n_plausible >= len(lines)
