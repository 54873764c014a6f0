"""Tagged sentences, as their corpora write them."""

import pytest

from onlinelin import io


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    X, y = io.read(tmp_path / name)
    words = [
        [name.removeprefix("w[0:1]=") for token in own for name in token if name.startswith("w[0:1]=")] for own in X
    ]
    return words, y


def test_ten_columns_are_conll_x_whatever_the_name(tmp_path):
    text = "1\tHonden\thond\tN\tNN\t_\t2\tsu\t_\t_\n2\tblaffen\tblaf\tV\tVB\t_\t0\tROOT\t_\t_\n"
    assert read(tmp_path, "a.conll", text) == ([["Honden", "blaffen"]], [["N", "V"]])


def test_a_document_may_start_right_above_its_first_sentence(tmp_path):
    text = "-DOCSTART- -X- O\nIn Prep O\nGent N B-LOC\n\n-DOCSTART- -X- O\n\nJa Int O\n"
    assert read(tmp_path, "a.conll", text) == ([["In", "Gent"], ["Ja"]], [["O", "B-LOC"], ["O"]])


@pytest.mark.parametrize("separator", [" ", "\t"])
@pytest.mark.parametrize("tags", [["B-NUM", "E-NUM", "S-LOC"], ["B-NUM", "L-NUM", "U-LOC"], ["CD", "NNS", "."]])
def test_any_tags_are_recognised_and_a_token_keeps_its_no_break_space(tmp_path, tags, separator):
    words = ["10\u00a0000", "euros", "Paris"]
    sentence = "".join(f"{word}{separator}{tag}\n" for word, tag in zip(words, tags, strict=True))
    assert read(tmp_path, "a.txt", f"{sentence}\n{sentence}") == ([words] * 2, [tags] * 2)
