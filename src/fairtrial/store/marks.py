"""The mark by which a file proves that fairtrial wrote it, and that nobody has changed it since.

It is a hash of the rest of the file, in a place where no reader of the format shows it. CSV has no such place, so
there it is a last column. Later releases must know these marks again: add forms, and change none.
"""

import hashlib
import re
import zlib
from dataclasses import dataclass


@dataclass(frozen=True)
class _MarkForm:
    before: bytes
    after: bytes
    ahead_of: bytes = b""
    """It stands ahead of the last occurrence of this, and else at the end."""
    is_text: bool = True


_MARKUP = _MarkForm(b"\n<!-- fairtrial:", b" -->\n")
_TEX = _MarkForm(b"% fairtrial:", b"\n")
_FORMS = {
    "html": _MARKUP,
    "md": _MARKUP,
    "svg": _MARKUP,
    "tex": _TEX,
    "bib": _TEX,
    "json": _MarkForm(b',\n  "mark": "fairtrial:', b'"', b"\n}"),
    # A comment here moves none of the objects, whose offsets the file lists.
    "pdf": _MarkForm(b"%fairtrial:", b"\n", b"startxref", is_text=False),
    # A pickle is read up to its own end.
    "pickle": _MarkForm(b"\nfairtrial:", b"\n", is_text=False),
}
_DIGITS = 16
_PNG_END = len(b"\0\0\0\0IEND....")
_PNG_MARK = len(b"\0\0\0\0tEXtfairtrial\0....") + _DIGITS
_CSV_COLUMN = b",mark"


def marked(content: bytes, form: str) -> bytes:
    """`form` is the usual ending of such a file. Text must have plain line feeds."""
    proof = _short_hash(content).encode()
    if form == "png":
        chunk = b"tEXtfairtrial\0" + proof
        mark = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
        return content[:-_PNG_END] + mark + content[-_PNG_END:]
    if form == "csv":
        header, *rows = _csv_rows(content)
        return b"".join([header + _CSV_COLUMN + b"\n", *(row + b",fairtrial:" + proof + b"\n" for row in rows)])
    known = _FORMS[form]
    at = content.rfind(known.ahead_of)
    return content[:at] + known.before + proof + known.after + content[at:]


def is_marked(content: bytes, form: str) -> bool:
    """Version control may have changed the line ends of a text, which changes nothing of the user's."""
    if form == "csv" or (form in _FORMS and _FORMS[form].is_text):
        return _is_marked(content, form) or _is_marked(content.replace(b"\r\n", b"\n"), form)
    return _is_marked(content, form)


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS]


def _is_marked(content: bytes, form: str) -> bool:
    plain = _without_mark(content, form)
    return bool(plain or form != "csv") and marked(plain, form) == content


def _without_mark(content: bytes, form: str) -> bytes:
    if form == "png":
        return content[: -_PNG_END - _PNG_MARK] + content[-_PNG_END:]
    if form == "csv":
        return b"".join(row.rpartition(b",")[0] + b"\n" for row in _csv_rows(content))
    known = _FORMS[form]
    start, _, rest = content.rpartition(known.before)
    return start + rest[_DIGITS + len(known.after) :]


def _csv_rows(content: bytes) -> list[bytes]:
    """A line feed within quotes ends no row."""
    whole = content.endswith(b"\n") and content.count(b'"') % 2 == 0
    return re.findall(rb'((?:"[^"]*"|[^"\n])*+)\n', content) if whole else []
