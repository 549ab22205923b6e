import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors

from polyad.errors import InputError
from polyad.training.embeddings.vector_files import read_vectors

VALID_TEXT = "dog 1 2.5\ncafé -3 4e-1\nnull 5 6\n007 7 8\n"
VECTORS = {"dog": [1, 2.5], "café": [-3, 0.4], "null": [5, 6], "007": [7, 8]}


def read_rounded(path, vocabulary=VECTORS):
    return {
        word: vector.astype(float).round(5).tolist()
        for word, vector in read_vectors(path, vocabulary).items()
    }


@pytest.fixture
def binary(tmp_path):
    vectors = KeyedVectors(2)
    vectors.add_vectors(list(VECTORS), np.array(list(VECTORS.values())))
    vectors.save_word2vec_format(str(tmp_path / "gensim.bin"), binary=True)
    return tmp_path / "gensim.bin"


@pytest.mark.parametrize(
    "text",
    [
        VALID_TEXT,
        "4 2\n" + VALID_TEXT,
        "\ufeff4 2\r\n" + VALID_TEXT.replace("\n", " \r\n"),
        "\n" + VALID_TEXT.replace(" ", "\t").replace("\n", "\n\n").rstrip(),
        "new york 0 0\n. . . 0 0\n" + VALID_TEXT,
    ],
)
def test_reads_text_format_variants(write_file, text):
    assert read_rounded(write_file(text, "vectors.txt")) == VECTORS


def test_reads_binary_and_compressed_files(binary, write_file):
    assert read_rounded(binary) == VECTORS
    assert read_rounded(write_file(gzip.compress(binary.read_bytes()), "vectors.bin.gz")) == VECTORS
    assert read_rounded(write_file(gzip.compress(VALID_TEXT.encode()), "vectors.txt.gz")) == VECTORS
    from_word2vec = b"1 2\ndog " + np.array([1, 2.5], "<f4").tobytes() + b"\n"
    assert read_rounded(write_file(from_word2vec, "vectors.bin")) == {"dog": [1, 2.5]}


def test_keys_allow_spaces_and_prefer_lowercase(write_file):
    path = write_file("Dog 0 0\nroute 66 1 2\ndog 3 4\nParis 5 6\nPARIS 7 8\n", "vectors.txt")
    assert read_rounded(path, {"dog", "route 66", "paris"}) == {
        "dog": [3, 4],
        "route 66": [1, 2],
        "paris": [5, 6],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("5 2\n" + VALID_TEXT, "holds 4 vectors, but its header says 5"),
        (VALID_TEXT + "cat 1\n", "line 5: 2 numbers were expected"),
        (VALID_TEXT + "cat 1.5 2.5 3.5\n", "line 5: 2 numbers were expected"),
        (VALID_TEXT.replace("2.5", "2,5"), "line 1: .*2,5"),
        (VALID_TEXT.replace(" ", ","), "line 1: "),
        (VALID_TEXT.replace("5 6", "nan 6"), "'null' holds NaN"),
        (VALID_TEXT.encode("latin-1"), "line 2 is not UTF-8"),
    ],
)
def test_invalid_text_reports_location(write_file, content, message):
    with pytest.raises(InputError, match=f"vectors.txt.*{message}"):
        read_rounded(write_file(content, "vectors.txt"))


def test_truncated_misnamed_and_missing_files_raise(binary, write_file, tmp_path):
    for path, message in (
        (write_file(binary.read_bytes()[:-3], "cut.bin"), "truncated after 3 of 4"),
        (write_file(gzip.compress(VALID_TEXT.encode())[:-9], "cut.gz"), "Cannot read"),
        (write_file(binary.read_bytes(), "binary.txt"), "name it .bin"),
        (write_file(VALID_TEXT, "text.bin"), "lacks word2vec's binary header"),
        (tmp_path / "none.txt", "No such file"),
    ):
        with pytest.raises(InputError, match=message):
            read_rounded(path)


def test_truncated_utf8_key_is_skipped(write_file, caplog):
    keys, vector = [b"dog", "яя".encode()[:-1], b"cat"], np.float32([0.5, 0.25])
    text = b"3 2\n" + b"".join(key + b" 0.5 0.25\n" for key in keys)
    binary = b"3 2\n" + b"".join(key + b" " + vector.tobytes() + b"\n" for key in keys)
    for path in (write_file(text, "a.vec"), write_file(binary, "a.bin")):
        assert list(read_vectors(path, {"dog", "cat"})) == ["dog", "cat"]
        assert f"Skipped 1 key in {path}" in caplog.text
