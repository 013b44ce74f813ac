"""The spelling of span tags, which both the CoNLL reader and the span metrics must know."""

import re

_SPAN_TAG = re.compile(r"O|[BIESLUM]([-_]\S+)?")


def is_span_tag(tag: str) -> bool:
    return _SPAN_TAG.fullmatch(tag) is not None
