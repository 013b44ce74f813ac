"""Very many classes and very long lines take bounded memory, or are refused before the work starts."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import fairtrial


def table(classes, each):
    y = np.repeat(np.arange(classes), each)
    return pd.DataFrame({"a": y + np.random.default_rng(0).normal(0, 0.1, len(y)), "y": [f"c{n}" for n in y]})


def peak_megabytes(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.slow
@pytest.mark.parametrize("question", ["run", "curve", "sweep --learner knn --vary k=1,3"])
def test_learning_5000_classes_is_refused(refused, write, question):
    message = refused(*question.split(), write("t.csv", table(5000, 2)), "--target", "y", "--plan", 2)
    assert '5,000 classes in column "y"' in message
    assert "FAIRTRIAL_MAX_CLASSES" in message


@pytest.mark.slow
def test_too_many_probabilities_are_refused(refused, write):
    message = refused("run", write("t.csv", table(2000, 5)), "--target", "y", "--learners", "baseline,knn,tree")
    assert "FAIRTRIAL_MAX_PROBABILITIES" in message


@pytest.mark.slow
def test_tuning_neighbours_holds_no_vote_for_each_class_and_neighbour():
    rows = table(400, 6)
    fairtrial.run(rows[:60], target="y", learners="knn", plan=2, jobs=1)
    result, peak = peak_megabytes(lambda: fairtrial.run(rows, target="y", learners="knn", plan=2, jobs=1))
    assert result.system("knn").score > 0.99
    assert peak < 40


@pytest.mark.slow
def test_comparing_5000_classes_holds_no_table_of_all_pairs():
    gold = table(5000, 1)["y"].tolist()
    systems = {"a": gold[:4000] + gold[:1000], "b": gold[:3000] + gold[:2000]}
    metrics = ["balanced-accuracy", "f1-macro", "mcc"]
    result, peak = peak_megabytes(lambda: fairtrial.compare(systems, reference=gold, metrics=metrics, resamples=100))
    assert result.system("a").score == pytest.approx(0.8)
    assert peak < 150


def long_lines(write, words):
    line = " ".join(f"w{number % 997}" for number in range(words))
    files = [write(name, ["a short line", f"{line} {name}"]) for name in ("a.txt", "b.txt", "ref.txt")]
    return ["compare", *files[:2], "--ref", files[2], "--metric"]


def test_ter_on_a_line_of_50000_words_is_refused(refused, write):
    message = refused(*long_lines(write, 50_000), "ter")
    assert "Item 2" in message
    assert "FAIRTRIAL_MAX_TER" in message


@pytest.mark.slow
@pytest.mark.parametrize(("metric", "score"), [("wer", 1 / 50_004), ("chrf", 100)])
def test_other_metrics_score_such_a_line(command, write, metric, score):
    found = command(*long_lines(write, 50_000), metric, "--json").json
    assert found["metrics"][0]["systems"][0]["score"] == pytest.approx(score, rel=1e-3)


@pytest.mark.slow
def test_cer_on_a_line_of_a_million_characters_is_refused(refused, write):
    assert "FAIRTRIAL_MAX_ALIGNMENT" in refused(*long_lines(write, 250_000), "cer")


def test_the_limit_of_ter_can_be_changed(command, refused, write, monkeypatch):
    arguments = [*long_lines(write, 20), "ter"]
    monkeypatch.setenv("FAIRTRIAL_MAX_TER", "440")
    assert "21 against 21" in refused(*arguments)
    monkeypatch.setenv("FAIRTRIAL_MAX_TER", "441")
    assert command(*arguments).status == 0
