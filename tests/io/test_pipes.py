"""What has come down a pipe is handed over at once."""

import gzip
import os
import sys
import tempfile
import threading
import zlib

import pandas as pd
import pytest

from onlinelin import io
from tests.pipes import PATIENCE, as_stdin, live_pipe, piped

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX pipes")
SAMPLES = {
    "libsvm": (b"", b"1 1:0.5 2:1\n"),
    "vw": (b"", b"1 |f a b:2\n"),
    "csv": (b"size,colour,kind\n", b'1.5,"dark\nred",cat\n'),
    "jsonl": (b"", b'{"size": 1.5, "kind": "cat"}\n'),
    "conll": (b"", b"the DT B-NP\ndog NN I-NP\n\n"),
}


def flushed_gzip():
    compressor = zlib.compressobj(wbits=31)
    return lambda data: compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH)


@pytest.mark.parametrize("format", SAMPLES)
def test_rows_are_read_while_a_steady_stream_goes_on(format):
    header, row = SAMPLES[format]
    reading, writing = os.pipe()
    is_read = threading.Event()
    has_given_up = threading.Event()

    def trickle():
        with open(writing, "wb", buffering=0) as pipe:
            pipe.write(header)
            for _ in range(50 * PATIENCE):
                pipe.write(row)
                if is_read.wait(0.02):
                    return
            has_given_up.set()

    writer = threading.Thread(target=trickle)
    with as_stdin(open(reading)):
        writer.start()
        next(io.batches("-"))
        is_read.set()
        writer.join()
    assert not has_given_up.is_set()


@pytest.mark.parametrize(
    ("format", "pack"),
    [*((format, bytes) for format in SAMPLES), ("libsvm", flushed_gzip()), ("csv", gzip.compress)],
)
def test_each_row_comes_before_the_next_is_whole(format, pack):
    header, row = SAMPLES[format]
    with live_pipe() as pipe:
        batches = io.batches("-")
        pipe.write(pack(header) + pack(row + row[:3]))
        for _ in range(3):
            assert len(next(batches)) == 1
            pipe.write(pack(row[3:]) + pack(row[:3]))
        batches.close()


def test_a_table_is_never_copied_to_a_file_with_a_name(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    frame = pd.DataFrame({"x": [1.5, 2], "y": [0, 1]})
    for content in (frame.to_parquet(), frame.to_csv(index=False)):
        with piped(content):
            for examples in io.batches("-"):
                assert len(examples) == 2
                assert list(tmp_path.iterdir()) == []
