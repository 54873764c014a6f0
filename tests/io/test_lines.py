"""LIBSVM and Vowpal Wabbit text, and the archives that any file may come in."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import onlinelin as ol
from onlinelin import io
from onlinelin.io import sources
from onlinelin.io.text import scanning, vw
from tests.processes import python

pytestmark = pytest.mark.xdist_group("lines")
CLEAN = b"1 1:1 3:2\n-1\n1 2:0.5\n"
DENSE = [[0, 1, 0, 2], [0, 0, 0, 0], [0, 0, 0.5, 0]]


@pytest.fixture
def file(tmp_path):
    def write(content, name="data"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        b"1 3:2 1:1\n-1\n1 2:0.5",
        b"+1\t1:1  3:2 \n-1.0 \n1e0 2:5E-1\t\n",
        b"1 qid:3 1:1 3:2\n-1 qid:3\n1 qid:4 2:.5\n",
        b"# comment\n1 1:1 3:2 # 9:9\n\n  \n-1#\n1 2:0.5#x\n",
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + CLEAN,
        gzip.compress(CLEAN, mtime=0),
        bz2.compress(CLEAN),
        lzma.compress(CLEAN),
        gzip.compress(CLEAN[:4], mtime=0) + gzip.compress(CLEAN[4:], mtime=0) + bytes(9),
        bz2.compress(CLEAN[:4]) + bz2.compress(CLEAN[4:]),
    ],
)
def test_libsvm_is_read_as_the_clean_file_would_be(file, content):
    X, y = io.read(file(content))
    assert (X.toarray().tolist(), y.tolist(), y.dtype.kind) == (DENSE, [1, -1, 1], "i")


def test_a_zip_opens_if_it_holds_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("folder/data.txt", CLEAN)
        archive.writestr("__MACOSX/._data.txt", b"junk")
    assert io.read(tmp_path / "a.zip")[0].toarray().tolist() == DENSE
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("other.txt", CLEAN)
    with pytest.raises(ol.FileError, match="holds 2 files"):
        io.read(tmp_path / "a.zip")


def test_the_index_base_is_never_guessed(file):
    assert [io.read(file(line))[0][0, 3] for line in (b"1 0:1 3:2", b"1 3:2")] == [2, 2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"1 2:x", "the value 'x' in '2:x' is not a finite number"),
        (b"1 2:nan", "the value 'nan'"),
        (b"1 2:1e999", "the value '1e999'"),
        (b"1 2:1_0", "the value '1_0'"),
        (b"1 2:", "the value ''"),
        (b"1 2:1,5", "the value '1,5'"),
        (b"1 2: .5", "'2:' has a space after its colon"),
        (b"4,7 2:1", "the label '4,7' is several labels"),
        (b"spam 2:1", "the label 'spam'"),
        (b"2:1 3:1", "the label is missing"),
        (b"1 2", "'2' is not index:value"),
        (b"1 -2:1", "'-2:1' is not index:value"),
        (b"1 2:1 5:1 2:3", "the index 2 appears twice"),
        (b"1 4294967296:1", "the index in '4294967296:1' is past the limit"),
        (b"1 18446744073709551617:1", "the index in '18446744073709551617:1' is past the limit"),
    ],
)
def test_a_malformed_line_names_the_file_line_and_cause(file, line, cause):
    with pytest.raises(ol.FileError, match=f"data, line 5: {cause}"):
        io.read(file(CLEAN + b"\n" + line + b"\n" + CLEAN))


@pytest.mark.parametrize(
    "content",
    [
        b"1:2.5 1:1 3:2\n0:0.5 2:1\n",
        b"1:2.5 3:2\n0:0.5 2:1\n",
        b"1 cost:2.5 sid:4 3:2\n0 qid:1 2:1 cost:0.5\n",
    ],
)
def test_libsvm_weights_are_read_as_xgboost_and_svmlight_write_them(file, content):
    (examples,) = io.batches(file(content))
    assert examples.y.tolist() == [1, 0]
    assert examples.weight.tolist() == [2.5, 0.5]
    assert examples.X[:, 2:].toarray().tolist() == [[0, 2], [1, 0]]


def test_a_weighted_label_is_no_feature_in_a_prediction(file):
    for content, expected in (
        (b"1:9 2:1 3:1\n-1:9 1:1\n", [[0, 0, 1, 1], [0, 1, 0, 0]]),
        (b"1:9 3:1\n", [[0, 9, 0, 1]]),
    ):
        assert io.read(file(content), labelled=False)[0].toarray().tolist() == expected


def test_several_labels_are_named_whatever_the_files_name(file):
    with pytest.raises(ol.FileError, match="line 1: the label '2,5' is several labels"):
        io.read(file(b"2,5 1:1 4:1\n1,2 3:1\n"))


def test_vowpal_wabbits_base_unnamed_values_words_and_unlabelled_lines(file):
    content = b"2 3 0.75 'a |size :4 :0.5 0:1 | :7\n|size a\n-1 |car make:audi make^audi:2\n"
    (examples,) = io.batches(file(content, "a.vw"))
    assert examples.X.to_dicts() == [{":base": 0.75, "size^0": 5, "size^1": 0.5, "0": 7}, {"car^make^audi": 3}]
    assert examples.y.tolist() == [2, -1]
    assert examples.weight.tolist() == [3, 1]
    assert examples.lines.tolist() == [1, 3]
    assert "lines that have no label" in examples.notes[0]
    assert len(io.read(file(content, "a.vw"), labelled=False)[0]) == 3


def test_an_empty_namespace_does_not_make_vowpal_wabbit_a_table(file):
    X, _ = io.read(file(b"1 |user |film f1\n0 |user |film f2\n", "a.dat"))
    assert X.to_dicts() == [{"film^f1": 1}, {"film^f2": 1}]


def test_a_huge_index_is_hashed_if_asked(file):
    X, _ = io.read(file(b"1 4294967296:1"), hash_bits=10)
    assert (X.shape, X.data.tolist()) == ((1, 1024), [1])


def test_damage_is_named(file, monkeypatch):
    with pytest.raises(ol.FileError, match="is damaged"):
        io.read(file(gzip.compress(CLEAN * 100)[:-12]))
    with pytest.raises(ol.FileError, match="has no examples"):
        io.read(file(b"# nothing\n"))
    monkeypatch.setattr(sources, "MAX_LINE_BYTES", 2**20)
    with pytest.raises(ol.FileError, match="line 4: the line is longer"):
        io.read(file(CLEAN + b"1" + b" 1:1" * 2**20))


def test_a_stream_of_many_blocks_equals_the_whole_and_keeps_its_line_numbers(file, monkeypatch):
    monkeypatch.setattr(scanning, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 1000)
    content = b"".join(b"%d %d:%d\r\n" % (i % 2, i, i) for i in range(2000))
    batches, model = list(io.stream(file(content))), ol.Perceptron()
    X, y = io.read(file(content))
    assert len(batches) > 20
    assert_array_equal(X.diagonal(), np.arange(2000))
    assert_array_equal(
        np.concatenate([model.learn_many(*batch).scores for batch in batches]),
        ol.Perceptron().learn_many(X, y).scores,
    )
    with pytest.raises(ol.FileError, match="line 2001"):
        io.read(file(content + b"1 x"))


def test_vowpal_wabbit_lines(file):
    content = "0.5 2 first|a x y:2 |b:0.5 x:4 7 | z é\n\n-1 'second |a x x:2\n1 |\n"
    (examples,) = io.batches(file(content.encode()))
    assert examples.X.to_dicts() == [
        {"a^x": 1, "a^y": 2, "b^x": 2, "b^7": 0.5, "z": 1, "é": 1},
        {"a^x": 3},
        {},
    ]
    assert (examples.y.tolist(), examples.weight.tolist()) == ([0.5, -1, 1], [2, 1, 1])
    assert (examples.tags, examples.lines.tolist()) == (["first", "second", ""], [1, 3, 4])
    with pytest.raises(ol.FileError, match=r"line 1.*importance weight"):
        io.read(file(content.encode()))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"1 a b", "no \\||weight 'a'"),
        (b"1 |a :b", "no name"),
        (b"1 |a b:1c", "the value '1c' in 'b:1c'"),
        (b"1 |a b:NaN", "the value 'NaN'"),
        (b"1 1 1 1 |a", "only a label"),
    ],
)
def test_a_malformed_vowpal_wabbit_line_is_named(file, line, cause):
    with pytest.raises(ol.FileError, match=f"line 2: .*({cause})"):
        io.read(file(b"1 |a b\n" + line, "data.vw"))


@pytest.mark.parametrize("hash_bits", [None, 24])
def test_many_names_train_as_their_dicts_would(file, monkeypatch, hash_bits):
    monkeypatch.setattr(scanning, "BLOCK_BYTES", 50_000)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 50_000)
    monkeypatch.setattr(vw, "_FORGET_PAST", 1000)
    rows = [{f"n^{i}": 1.0, f"n^{i // 7}x": 2.0} for i in range(20_000)]
    content = "".join(f"{i % 2} |n {i} {i // 7}x:2\n" for i in range(len(rows))).encode()
    streamed, expected = ol.PassiveAggressive(), ol.PassiveAggressive()
    for X, y in io.stream(file(content), hash_bits=hash_bits):
        streamed.learn_many(X, y)
    expected.learn_many(ol.features.Hasher(24).transform_many(rows) if hash_bits else rows, np.arange(len(rows)) % 2)
    assert streamed.feature_names == expected.feature_names
    assert_array_equal(streamed.weights, expected.weights)


def test_numbers_equal_floats(file):
    rng = np.random.default_rng(0)
    doubles = rng.integers(0x7FF0 << 48, size=30_000).view(float).tolist() + rng.normal(size=30_000).tolist()
    texts = [form % value for value in doubles for form in ("%r", "%.16g", "%.7e", "%.19g")]
    texts += [f"{rng.integers(2**63)}e{rng.integers(-345, 289)}" for _ in range(50_000)]
    texts += [str(2**53 + k) for k in range(9)] + [f"{2**52 + k}.5" for k in range(9)]
    texts += [
        "0.00000000000000000000000123",
        "1" + "0" * 30,
        "4.9e-324",
        "2.2250738585072011e-308",
        "1e23",
        "-0",
        "0e999",
        "1.e2",
    ]
    X, _ = io.read(file("".join(f"1 0:{text}\n" for text in texts).encode()))
    assert_array_equal(X.data.view(np.int64), np.array([float(text) for text in texts]).view(np.int64))


def test_damaged_input_is_read_rightly_or_refused_with_bounds_checking_on():
    counts = python("-m", "tests.io.fuzz", NUMBA_BOUNDSCHECK=1).stdout.split()
    assert min(map(int, counts)) > 200


def test_batches_whose_names_were_forgotten_in_between_can_be_joined(file, monkeypatch):
    monkeypatch.setattr(scanning, "BLOCK_BYTES", 500)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 500)
    monkeypatch.setattr(vw, "_FORGET_PAST", 50)
    X, _ = io.read(file("".join(f"1 | a w{i}\n" for i in range(300)).encode()), any_index=True)
    assert X.to_dicts() == [{"a": 1, f"w{i}": 1} for i in range(300)]
