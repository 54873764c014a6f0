"""Which format a file is in."""

import re
from pathlib import PurePath

from onlinelin.io.sources import Source

READERS = {
    "libsvm": ("text.libsvm", "read"),
    "vw": ("text.vw", "read"),
    "csv": ("tables", "read_csv"),
    "parquet": ("tables", "read_parquet"),
    "jsonl": ("tables", "read_json_lines"),
    "conll": ("conll", "read_columns"),
    "conllu": ("conll", "read_universal"),
}
_SUFFIXES = {f".{name}": name for name in READERS} | {".svm": "libsvm", ".tsv": "csv", ".ndjson": "jsonl"}
_NUMBER = rb"[-+]?\.?\d[-+.\deE]*"

# The first of these that a file's first lines fit.
_SIGNS = (
    ("jsonl", all, rb"\s*[{\[].*"),
    ("conllu", all, rb"[-.\d]+(\t[^\t]*){9}"),
    ("vw", any, rb"\s*(%s\s+){0,3}[^\s|,;]*\s?\|[^\s|]*[ \t]+[^\s|].*" % _NUMBER),
    ("libsvm", any, rb"\s*([^\s,;:]+\s+)?(qid:\d+\s+)?-?\d+:[^\s,;:]*(\s.*)?"),
    ("conll", all, rb"\S+([ \t]\S+)*[ \t]([BI]-\S+|O)\s*"),
    ("libsvm", all, rb"\s*%s\s*" % _NUMBER),
)


def recognise(source: Source) -> str:
    if source.head.startswith(b"PAR1"):
        return "parquet"
    suffixes = [
        suffix for suffix in PurePath(source.inner_name.lower()).suffixes if suffix not in (".gz", ".bz2", ".zip")
    ]
    if suffixes and suffixes[-1] in _SUFFIXES:
        return _SUFFIXES[suffixes[-1]]
    lines = [line[:4096] for line in source.head.splitlines()[:200] if line.strip() and not line.startswith(b"#")][:20]
    for name, quantifier, pattern in _SIGNS:
        fits = [bool(re.fullmatch(pattern, line)) for line in lines]
        # A line of prose can look like these, so "any" also asks that the rest are few or bare labels.
        is_common = 2 * sum(fit or len(line.split()) == 1 for fit, line in zip(fits, lines, strict=True)) >= len(lines)
        if lines and quantifier(fits) and is_common and (name != "conllu" or b"\t_" in source.head):
            return name
    return "csv" if lines else "libsvm"
