import pytest

from fairtrial.files.delimiter import delimited_rows, guess_delimiter


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\n1,2\n", ","),
        ("a;b\n1,5;2,5\n3,5;4,5\n", ";"),
        ('a,b\n"x;y",2\n"z;w",3\n', ","),
        ("A title\na|b\n1|2\n3|4\n", "|"),
        ("a   b\n1 2\n", " "),
        ("1\n0\n", None),
        ("", None),
    ],
)
def test_the_delimiter_is_the_mark_that_cuts_rows_alike(content, expected):
    assert guess_delimiter(content) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\n\n1,2\n", ","),
        ("a,b\r1,2\r", ","),
        ("a,b\n1,2,3\n4,5,6,7\n", ","),
        ("a;b,c\n1;2;3,4\n", ","),
        ("a,b\n" * 50 + "c\n", ","),
        ("a,b\n" * 49 + "c\n", None),
        ("a b\n1 2\n", None),
        ("\n", None),
    ],
)
def test_a_mark_may_be_required_in_each_of_the_first_lines(content, expected):
    assert guess_delimiter(content, in_every_line=True) == expected


def test_only_the_given_marks_are_tried():
    assert guess_delimiter("a|b\n1|2\n", "\t;,") is None


def test_a_row_has_the_number_of_its_first_line():
    rows = delimited_rows('a,"b\nc"\n1,2\n', ",", {}, "t.csv")
    assert list(rows) == [(1, ["a", "b\nc"]), (3, ["1", "2"])]
