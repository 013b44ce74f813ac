import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairtrial
from fairtrial.core.json_values import indented

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=20,
)


@given(VALUES)
def test_a_result_is_indented_as_python_would(value):
    assert indented(value) == json.dumps(value, indent=2)


@pytest.mark.slow
def test_a_report_draws_the_leading_systems_and_lists_all(tmp_path):
    right = np.random.default_rng(0).random((45, 200)) < np.linspace(0.3, 0.9, 45)[:, None]
    systems = {f"model{at}": own for at, own in enumerate(right)}
    result = fairtrial.compare(systems, out=tmp_path / "result")
    page = (tmp_path / "result/report.html").read_text()
    assert "the first 40 of 45" in page
    assert "the first 40 of 44" in page
    assert all(f">{name}<" in page for name in systems)
    assert len(result.plot(figure="scores").get_yticks()) == 45
