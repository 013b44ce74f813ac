"""A saved model reads new rows as it read its training rows."""

import operator
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import fairtrial

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Column .* has gaps")]

SPELLINGS = {
    "flag": ["TRUE", "FALSE"],
    "zip": ["00501", "02139", "10001"],
    "region": ["NA", "EU", "AS"],
    "sex": ["Male", "Male", "male", "Female", " FEMALE"],
    "veneer": ["None", "brick", "stone"],
    "version": ["1.10", "2.5", "beta", "gamma", "delta", "rc"],
    "maybe": ["true", "false", ""],
    "day": ["01/09/2024", "02/03/2024", "25/12/2023"],
    "amount": ["1,234", "12.5", "7", "N/A"],
}
CATEGORIES = list(SPELLINGS)[:7]


def encoding(columns):
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), columns))
    return make_pipeline(encoder, LogisticRegression())


def saved(folder, source, learner="linear:C=10", **options):
    file = folder / "model.pkl"
    fairtrial.run(source, target="y", learners={"it": learner}, plan=2, jobs=1, save_model=file, **options)
    return pickle.loads(file.read_bytes())


def awkward_table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.choice(cells, 90) for name, cells in SPELLINGS.items()})
    signal = sum(table[name] == cells[0] for name, cells in SPELLINGS.items())
    return table.assign(x=rng.normal(size=90).round(2), y=np.where(signal > signal.median(), "yes", "no"))


@pytest.fixture(scope="module", params=["built-in", "booster", "own", "built-in on a frame", "own on a frame"])
def trained(request, tmp_path_factory):
    """A model, its training rows as text, and its probabilities for them."""
    folder, table = tmp_path_factory.mktemp("model"), awkward_table()
    learner = {"booster": LGBMClassifier(min_child_samples=2), "own": encoding(CATEGORIES)}
    table.to_csv(path := folder / "rows.csv", index=False)
    source = pd.read_csv(path) if "frame" in request.param else path
    model = saved(folder, source, learner.get(request.param.split()[0], "linear:C=10"))
    return model, table, model.predict_proba(source), folder


@given(rows=st.lists(st.integers(0, 89), min_size=1, max_size=6), with_target=st.booleans())
def test_a_row_s_prediction_is_the_same_alone_in_any_batch_from_a_path_and_from_a_frame(trained, rows, with_target):
    model, table, expected, folder = trained
    table.iloc[rows, : None if with_target else -1].to_csv(path := folder / "new.csv", index=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*not trained on")
        for new in (path, pd.read_csv(path), pd.read_csv(path, dtype=str, keep_default_na=False)):
            np.testing.assert_allclose(model.predict_proba(new), expected[rows], atol=1e-9)


@pytest.mark.parametrize("name", ["bool", "zip", "region", "case", "dates"])
@pytest.mark.parametrize("learner", ["linear", "tree"])
def test_the_training_file_gives_the_same_in_every_way(cases, tmp_path, write, name, learner):
    path = cases / f"kept/model-{name}.csv"
    model, frame = saved(tmp_path, path, learner), pd.read_csv(path)
    expected = model.predict_proba(path)
    assert (model.predict(frame) == frame.y).mean() > 0.9
    np.testing.assert_allclose(model.predict_proba(frame), expected)
    header, *lines = path.read_text().splitlines()
    for at, line in enumerate(lines[:12]):
        np.testing.assert_allclose(model.predict_proba(write("one.csv", [header, line])), expected[[at]])


def test_an_unseen_level_warns_and_a_known_one_in_another_case_does_not(visits, tmp_path):
    model = saved(tmp_path, visits.rename(columns={"relapse": "y"}))
    with pytest.warns(UserWarning, match='"site".*1 level that the model was not trained on: west'):
        model.predict(visits.head(3).assign(site=["west", "NORTH", None]))


def test_a_date_that_nothing_settles_is_refused_with_a_remedy_that_works(visits, tmp_path):
    days = pd.date_range("2024-01-01", periods=120).strftime("%Y-%m-%d")
    model = saved(tmp_path, visits.rename(columns={"relapse": "y"}).assign(day=days[np.arange(120) // 4]))
    with pytest.raises(fairtrial.InputError, match=r"day or month first\. Write .* dates as 2024-09-01"):
        model.predict(visits.head(1).assign(day="01/09/2024"))
    assert len(model.predict(visits.head(1).assign(day="2024-09-01"))) == 1


def test_the_decimal_mark_is_kept_and_the_other_is_read_only_where_it_is_plain(tmp_path, write):
    amounts = np.arange(40) * 60 + 0.5
    lines = [
        f"{amount:_}".replace(".", ",").replace("_", ".") + f";{amount / 100:.2f}".replace(".", ",")
        for amount in amounts
    ]
    model = saved(tmp_path, write("t.csv", ["amount;y", *lines]), "linear")

    def predicted(*cells):
        return model.predict(write("new.csv", ["amount,other", *(f'"{cell}",a' for cell in cells)])).tolist()

    assert predicted("1.200", "1,200") == pytest.approx([12, 0.012], abs=0.01)
    assert predicted("1200.5") == pytest.approx([12], abs=0.01)
    with pytest.raises(fairtrial.InputError, match="line 2"):
        predicted("1200.5", "1.200")


def test_a_file_with_no_header_keeps_its_columns_where_one_is_empty(visits, tmp_path, write):
    path = write("t.csv", visits.to_csv(index=False, header=False))
    fairtrial.run(path, target=4, learners="linear", plan=2, jobs=1, save_model=tmp_path / "model.pkl")
    model = pickle.loads((tmp_path / "model.pkl").read_bytes())
    alone = model.predict_proba(write("one.csv", ["0.5,,north,yes"]))
    both = write("two.csv", ["0.5,,north,yes", "1,40,south,no"])
    np.testing.assert_allclose(model.predict_proba(both)[:1], alone)
    np.testing.assert_allclose(model.predict_proba(pd.read_csv(both, header=None))[:1], alone)


def test_each_row_that_pandas_sees_gets_a_prediction(tmp_path, write):
    texts = [f"{word} film of the year {at}" for at in range(20) for word in ("good", "bad")]
    table = pd.DataFrame({"text": texts, "y": ["pos", "neg"] * 20})
    model = saved(tmp_path, table, make_pipeline(TfidfVectorizer(), LogisticRegression()))
    new = write("new.csv", ["text,y,by", "bad film,,a", ",,", "", "Note: good film,,", "bad,,b", "Source: good film,,"])
    assert model.predict(new).tolist() == model.predict(pd.read_csv(new)).tolist()
    assert model.predict(new)[[0, 2, 3, 4]].tolist() == ["neg", "pos", "neg", "pos"]


def test_an_estimator_gets_the_types_of_its_training_frame_from_a_path(visits, tmp_path, write):
    order = pd.CategoricalDtype(["south", "north", "east"])
    frame = visits.assign(site=visits.site.astype(order), y=visits.site.eq("north")).drop(columns="relapse")
    model = saved(tmp_path, frame, LGBMClassifier())
    assert model.predict(write("new.csv", frame.head(20))).tolist() == frame.y.head(20).tolist()


def test_codes_that_a_number_cannot_tell_apart_are_refused(tmp_path, write):
    path = write("t.csv", pd.DataFrame({"code": ["007", "7", "012"] * 20, "y": ["a", "b", "b"] * 20}))
    model = saved(tmp_path, path)
    with pytest.raises(fairtrial.InputError, match="7 could be any of the levels 007, 7"):
        model.predict(pd.read_csv(path))
    assert model.predict(pd.read_csv(path, dtype=str))[:3].tolist() == ["a", "b", "b"]


def test_a_gap_in_one_row_changes_the_type_of_no_other(tmp_path, write):
    path = write("t.csv", pd.DataFrame({"code": [1, 2, 3] * 20, "x": range(60, 0, -1), "y": ["a", "b", "a"] * 20}))
    as_text = FunctionTransformer(operator.methodcaller("astype", str))
    model = saved(tmp_path, path, make_pipeline(as_text, encoding(["code"])), keep="x")
    both = write("new.csv", ["code,x", ",1", "2,1"])
    alone = model.predict_proba(write("one.csv", ["code,x", "2,1"]))
    assert alone[0, 1] > 0.8
    for rows in (both, pd.read_csv(both)):
        np.testing.assert_allclose(model.predict_proba(rows)[1:], alone)


def test_an_empty_row_gets_a_gap_from_an_estimator_that_takes_none(visits, tmp_path, write):
    table = visits.drop(columns="site").rename(columns={"relapse": "y"})
    model = saved(tmp_path, table.assign(year=2024), make_pipeline(StandardScaler(), LogisticRegression()))
    lines = table.head(2).to_csv(index=False).replace("marker,age", "Marker, age").splitlines()
    path = write("new.csv", [*lines[:2], ",,", lines[2]])
    for rows in (path, pd.read_csv(path)):
        first, gap, second = model.predict(rows)
        assert ([first, second], pd.isna(gap)) == (model.predict(table.head(2)).tolist(), True)


@pytest.mark.parametrize(("column", "cells"), [("count", ['"1,500"', '"2,5"']), ("day", ["01/02/2024", "25/02/2024"])])
def test_no_other_row_settles_a_form_that_training_did_not(tmp_path, write, column, cells):
    values = {"count": np.arange(40) % 7, "day": [f"2024-01-0{1 + at % 7}" for at in range(40)]}[column]
    model = saved(tmp_path, write("t.csv", pd.DataFrame({column: values, "y": np.arange(40) % 7 > 3})))
    with pytest.raises(fairtrial.InputError, match="could"):
        model.predict(write("new.csv", [f"{column},other", *(f"{cell},a" for cell in cells)]))
    assert len(model.predict(write("new.csv", [f"{column},other", f"{cells[1]},a"]))) == 1
