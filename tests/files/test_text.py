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
    "BM25,dense\n1,0\n",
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("content", TEXTS)
def test_unicode_is_read_without_a_warning_and_can_be_written_back(content, encoding):
    text = decode(content.encode(encoding), "f")
    assert (text.content, text.notices) == (content, ())
    assert text.content.encode(text.encoding) == content.encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "shift_jis", "gbk"])
def test_other_encodings_are_read_when_they_are_named(encoding):
    assert decode("猫\n犬\n".encode(encoding), "f", encoding) == Text("f", "猫\n犬\n", encoding)


@pytest.mark.parametrize(("saved", "named"), [("utf-8-sig", "utf-8"), ("utf-16", "utf-16-le")])
def test_a_byte_order_mark_is_no_part_of_the_text_in_a_named_encoding(saved, named):
    assert decode("id\n".encode(saved), "f", named).content == "id\n"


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
    np.save(saved := io.BytesIO(), np.arange(200))
    with pytest.raises(InputError, match="`encoding`"):
        decode(saved.getvalue(), "f")


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (b"a\nb\n\x81\n", None, "f, line 3 is not UTF-8"),
        (b"a\n\xe9\n", "ascii", "f, line 2 is not valid ascii"),
        ("a\n猫、犬\n".encode("shift_jis"), None, "f, line 2 is not UTF-8"),
        (b"a\n", "utf-9", 'no encoding "utf-9"'),
    ],
)
def test_what_cannot_be_decoded_is_refused_with_the_cause(data, encoding, message):
    with pytest.raises(InputError, match=message):
        decode(data, "f", encoding)


@pytest.mark.parametrize(("encoding", "damage"), [("utf-8-sig", b"\xe9\n"), ("utf-16", b"x")])
def test_a_damaged_file_with_a_byte_order_mark_is_never_read_in_silence(encoding, damage):
    data = "name\nvalue\n".encode(encoding) + damage
    if encoding == "utf-16":
        with pytest.raises(InputError, match="has a zero byte"):
            decode(data, "file")
    else:
        assert [notice.code for notice in decode(data, "file").notices] == ["encoding-guessed"]
    with pytest.raises(InputError, match=f"is not valid {encoding}"):
        decode(data, "file", encoding)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("content", ["1\n0\n", "café\n", "id,a\n1,0\n"])
def test_utf16_without_a_mark_is_refused_until_it_is_named(content, encoding):
    with pytest.raises(InputError, match=r"f, line 1 has a zero byte.*utf-16-le"):
        decode(content.encode(encoding), "f")
    assert decode(content.encode(encoding), "f", encoding).content == content


def test_a_zero_byte_is_text_in_a_named_encoding():
    assert decode(b"a\0b\n", "f", "utf-8").content == "a\0b\n"
