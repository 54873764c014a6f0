"""Feed the compiled parsers damaged lines. Prints how many were read and refused.

LIBSVM and Vowpal Wabbit text must read as plain Python parsers read it. A table must be read, or be a `FileError`.
"""

import itertools
import math
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from onlinelin import FileError, io
from onlinelin.io.text import libsvm

SAMPLES = {
    "libsvm": b"+1 1:0.5 12:-3e-2 40:7 # note\n-1 qid:2 3:1.25 0:123456789012345678901\r\n0 cost:2 sid:1\n",
    "vw": b"1 2 tag|a x:1.5 y a_longer_name |b:2 x z:-1e3 | a^x b^z\n-1 'it | w w:3 :2 :4 c:red\r\n0.5 1 3 |\n| u\n",
}
TABLE = b'Title\nn,"a ""b""",y\n1,"two\nlines",0\r\n2,\'x, y\',1\n\n3,"c\\"",0,\n'
TABLE_NOISE = b'1a,;\t""\'\\ \r\n\n\xff'
NOISE = b"0123456789.eE+-:#|'^ \t\r\n\x00\xffqidx"


def number(token):
    if not re.fullmatch(rb"[-+.\deE]+", token) or not math.isfinite(float(token)):
        raise ValueError
    return float(token)


def tokens(text):
    return [token for token in re.split(rb"[ \t]", text) if token]


def libsvm_row(line):
    if not (fields := tokens(line.partition(b"#")[0])):
        return None
    label, has_weight, weight = fields[0].partition(b":")
    if has_weight and not libsvm._has_weights(None, None):
        raise ValueError
    weights = [number(weight) if has_weight else 1.0]
    weights += [number(field[5:]) for field in fields[1:] if field.startswith(b"cost:")]
    pairs = [field.split(b":") for field in fields[1:] if not field.startswith((b"qid:", b"sid:", b"cost:"))]
    row = {
        int(index): number(value)
        for index, value in pairs
        if index.isdigit() and len(index) < 20 and int(index) < 2**28
    }
    if len(row) < len(pairs):
        raise ValueError
    return number(label), weights[-1], row


def vw_row(line):
    if not tokens(line):
        return None
    prefix, first, *spaces = line.split(b"|")
    fields, row = tokens(prefix), Counter()
    if fields and (fields[-1].startswith(b"'") or prefix.endswith(fields[-1])):
        fields.pop()
    numbers = list(map(number, fields))
    if numbers[2:]:
        (row[":base"],) = numbers[2:]
    for space in (first, *spaces):
        head, *features = re.split(rb"[ \t]", space)
        name, has_scale, scale = head.partition(b":")
        scale = number(scale) if has_scale else 1.0
        ranks = itertools.count()
        for feature, has_value, value in (feature.partition(b":") for feature in features if feature):
            if re.fullmatch(rb"[^-+.\d:][^:]*", value) and feature and value.lower() not in (b"nan", b"inf"):
                feature, has_value = feature + b"^" + value, False
            feature = feature or b"%d" % next(ranks)
            key = (name + b"^" + feature if name else feature).decode(errors="surrogateescape")
            row[key] += scale * (number(value) if has_value else 1.0)
    return (numbers[0], [*numbers, 1.0][1], dict(row)) if numbers else None


def expected(format, content):
    try:
        return list(filter(None, map({"libsvm": libsvm_row, "vw": vw_row}[format], content.splitlines()))) or None
    except ValueError:
        return None


def parsed(format, path):
    try:
        examples = io.concatenate(list(io.batches(path, format=format)))
    except FileError:
        return None
    X, n = examples.X, len(examples)
    rows = X.to_dicts() if format == "vw" else [dict(zip(X[[i]].indices, X[[i]].data, strict=True)) for i in range(n)]
    return list(zip(examples.y, [1.0] * n if examples.weight is None else examples.weight, rows, strict=True))


def damaged(rng, content, noise=NOISE):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5, 30])):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 1, 4])] = bytes(rng.choices(noise, k=rng.choice([0, 1, 1, 2]))) * rng.choice(
            [1, 1, 1, 40]
        )
    return bytes(data)


if __name__ == "__main__":
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        for format, sample in SAMPLES.items():
            densest = [unit * 300 for unit in (b"|", b"1|", b"1\n", b"|\n", b"x\n", b"|:", b" a", b" 1:", b"|a")]
            densest += [b"-:-\n" * 300, b"1 1 1 |\n" * 300, b" :1" * 300]
            outcomes = Counter()
            for content in [
                *densest,
                *(b"1 |" + text for text in densest),
                *(damaged(rng, sample) for _ in range(2500)),
            ]:
                path.write_bytes(content)
                libsvm._has_weights = rng.choice([lambda *_: True, lambda *_: False])
                rows = parsed(format, path)
                assert rows == expected(format, content), (content, rows, expected(format, content))
                outcomes[rows is None] += 1
            print(outcomes[False], outcomes[True])
        outcomes = Counter()
        for _ in range(1000):
            path.write_bytes(damaged(rng, TABLE.replace(b",", rng.choice([b",", b"\t"])), TABLE_NOISE))
            try:
                io.read(path, format="csv")
                outcomes["read"] += 1
            except FileError:
                outcomes["refused"] += 1
        print(outcomes["read"], outcomes["refused"])
