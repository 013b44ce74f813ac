import codecs
import io

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from fairtrial.core.errors import InputError
from fairtrial.files.text import Text, decode

TEXTS = [
    "1\n0\n",
    "+\n-\n",
    "ab",
    "€\n£\n",
    "Ã©\n",
    "猫\n犬\n",
    "👍👎\n",
    "\x1b[31mrød\x1b[0m\n",
    "a\x01b\x02\n",
    "charset=latin-1\ncafé\n",
    "# coding: cp1252\ncafé\n",
]


@pytest.mark.slow
@seed(0)
@settings(max_examples=500, deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_any_utf8_is_read_as_utf8(content):
    assert decode(content.encode(), "f") == Text("f", content, "utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("content", TEXTS)
def test_unicode_is_read_without_a_warning_and_can_be_written_back(content, encoding):
    text = decode(content.encode(encoding), "f")
    assert (text.content, text.notices) == (content, ())
    assert text.content.encode(text.encoding) == content.encode(encoding)


def test_a_byte_order_mark_says_which_byte_comes_first():
    assert decode(codecs.BOM_UTF16_BE + "1\n0\n".encode("utf-16-be"), "f").content == "1\n0\n"
    assert decode(codecs.BOM_UTF32_BE + "1\n0\n".encode("utf-32-be"), "f").content == "1\n0\n"


@pytest.mark.parametrize("content", ["é\n", "€\n£\n", "a,1\n" * 100_000 + "café,2\n"], ids=["tiny", "symbols", "late"])
def test_windows_1252_is_read_with_a_warning_unless_it_is_named(content):
    data = content.encode("cp1252")
    text = decode(data, "f")
    assert (text.content, text.encoding) == (content, "cp1252")
    assert [notice.code for notice in text.notices] == ["encoding-guessed"]
    assert decode(data, "f", "cp1252") == Text("f", content, "cp1252")


def test_a_binary_file_is_refused():
    np.save(saved := io.BytesIO(), np.arange(100))
    with pytest.raises(InputError, match="`encoding`"):
        decode(saved.getvalue(), "f")


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (b"a\nb\n\x81\n", None, "f, line 3 is not valid utf-8"),
        (b"a\n\xe9\n", "ascii", "f, line 2 is not valid ascii"),
        (b"a sound line\nand a zero\n\0", None, "f is not a text file"),
        (b"a\n", "utf-9", 'no encoding "utf-9"'),
    ],
)
def test_what_cannot_be_decoded_is_refused_with_the_cause(data, encoding, message):
    with pytest.raises(InputError, match=message):
        decode(data, "f", encoding)


@pytest.mark.parametrize(("encoding", "damage"), [("utf-8-sig", b"\xe9\n"), ("utf-16", b"x")])
def test_a_damaged_file_with_a_byte_order_mark_is_not_taken_for_another_encoding(encoding, damage):
    with pytest.raises(InputError, match=f"is not valid {encoding[:5]}"):
        decode("name\nvalue\n".encode(encoding) + damage, "file")
