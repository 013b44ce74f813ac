"""One experiment gives one verdict in whatever form it is written, or else a question."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import fairtrial

SYSTEM_COLUMNS = ["model", "system", "variant", "Verfahren"]
ITEM_COLUMNS = ["id", "question", "file", "Aufgabe"]


def forms(wide, system, item):
    long = wide.melt(item, var_name=system, value_name="score")
    melted = pd.concat([long.assign(metric="accuracy"), long.assign(metric="loss", score=1 - long.score)])
    return {"wide": wide, "long": long, "melted": melted.rename(columns={"score": "value"})}


def cluttered(table, rng, constant):
    """With a run id and a constant, its rows and columns shuffled, and pandas' index in front."""
    table = table.assign(run_id=[f"{code:x}z" for code in rng.integers(0, 2**40, len(table))], **constant)
    return table.iloc[rng.permutation(len(table)), rng.permutation(table.shape[1])].reset_index(drop=True).to_csv()


def verdicts(result):
    return {(pair.a, pair.b): (pair.verdict, pytest.approx(pair.p)) for pair in result.metrics[0].pairs}


@pytest.mark.slow
@settings(max_examples=60, phases=[Phase.generate])
@given(
    st.integers(0, 10**6),
    st.integers(2, 4),
    st.integers(8, 40),
    st.sampled_from(SYSTEM_COLUMNS),
    st.sampled_from(ITEM_COLUMNS),
    st.sampled_from([{"gpu": "a100"}, {"batch_size": 32}, {"temperature": 0.7}, {"p": 0.55}]),
    st.booleans(),
)
def test_every_form_gives_the_same_verdict_or_asks(seed, count, items, system, item, constant, ranks):
    rng = np.random.default_rng(seed)
    names = ["ant", "bee", "cat", "dog"][:count]
    cells = rng.uniform(0.3, 0.6, (items, 1)) + rng.uniform(0, 0.1, count) + rng.normal(0, 0.05, (items, count))
    wide = pd.DataFrame(cells, columns=names).assign(**{item: [f"k{at}" for at in range(items)]})
    judge, answered = fairtrial.rank if ranks else fairtrial.compare, set()
    expected = verdicts(judge({name: wide[name].tolist() for name in names}, test="t"))
    texts = {f"{form}.csv": cluttered(table, rng, constant) for form, table in forms(wide, system, item).items()}
    nested = {
        name: {key: {"score": one} | constant for key, one in zip(wide[item], wide[name], strict=True)}
        for name in names
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (texts | {"nested.json": json.dumps(nested)}).items():
            (file := Path(folder, name)).write_text(text)
            try:
                assert verdicts(judge(file, test="t")) == expected, name
                answered.add(name)
            except fairtrial.InputError as question:
                assert "\n  " in str(question), name
    # Asking about everything would pass the test above.
    assert "nested.json" in answered
    assert system not in SYSTEM_COLUMNS[:2] or {"long.csv", "melted.csv"} <= answered
    assert "p" in constant or item == "Aufgabe" or "wide.csv" in answered
