"""Claims of being no worse, and of being better than a value."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairtrial
from tests.reading import warned

RNG = np.random.default_rng(0)
OLD = RNG.uniform(0.3, 0.7, 80)
NOISE = RNG.normal(0, 0.05, 40)
EVEN = np.concatenate([NOISE, -NOISE])
"""Differences with a mean of 0 and no skew."""


def outcome(systems, claim, **options):
    (found,) = fairtrial.compare(systems, claim=claim, resamples=500, **options).claims
    return found


def right(count, n):
    return (np.arange(n) < count) * 1


@pytest.mark.parametrize(("gain", "holds"), [(0.22, True), (0, True), (-0.005, True), (-0.015, False), (-0.2, False)])
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("claim", ["new >= old", "old<=new"])
def test_no_worse_is_the_one_sided_t_test_at_the_margin(gain, holds, lower, claim):
    # So much noise on so many items that no rare failure has a say.
    old, gaps = np.full(2000, 0.5), np.tile([-0.25, 0.25], 1000) + gain
    found = outcome({"old": old, "new": old + (-gaps if lower else gaps)}, claim, margin=0.02, lower_is_better=lower)
    assert found.established == holds
    expected = stats.ttest_1samp(gaps, -0.02, alternative="greater").pvalue
    assert found.p_adjusted == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("claim", ["new >= old", "new ~ old"])
@pytest.mark.parametrize(("low", "high", "span"), [(0.6, 0.9, 1), (2, 5, 3.001)])
def test_scores_have_at_least_the_range_that_they_show(claim, low, high, span):
    def compared(n):
        old = np.linspace(low, high, n)
        new = old + np.tile([-0.0005, 0.0005], n // 2)
        return fairtrial.compare({"old": old, "new": new}, claim=claim, margin=0.02 * span, resamples=500)

    few, enough = compared(60), compared(150)
    assert few.claims[0].p_adjusted == pytest.approx(0.98**60)
    assert (few.claims[0].established, enough.claims[0].established) == (False, True)
    assert "a new test on about 150 items" in " ".join(str(few).split())


@pytest.mark.parametrize("design", ["unpaired", "unpaired with bounds", "folds", "labels"])
def test_no_design_passes_on_too_few_items_to_show_a_rare_failure(design):
    old = np.linspace(0.7, 0.71, 30)
    systems = {"old": old, "new": old + (EVEN[:30] - EVEN[:30].mean()) / 100}
    given, options = {
        "unpaired": (systems, {"unpaired": True}),
        "unpaired with bounds": (systems, {"unpaired": True, "bounds": (0, 1)}),
        "folds": (pd.DataFrame(systems).assign(id=range(30), fold=np.arange(30) % 5), {}),
        "labels": (systems, {"human": {name: own + EVEN[:30] / 100 for name, own in systems.items()}}),
    }[design]
    for claim in ("new >= old", "new ~ old"):
        found = outcome(given, claim, margin=0.02, **options)
        assert found.p_adjusted == pytest.approx(0.98**30, rel=0.01)
        assert "could all miss a rare failure" in found.note


def test_the_range_that_scores_show_is_that_of_the_pair_in_any_unit():
    systems = {"old": 2 + 4 * OLD, "new": 2 + 4 * OLD + EVEN}
    alone = outcome(systems, "new >= old", margin=0.1)
    assert alone.established
    beside = outcome(systems | {"other": np.r_[900, OLD[1:]]}, "new >= old", margin=0.1)
    smaller = outcome({name: own / 1000 for name, own in systems.items()}, "new >= old", margin=0.0001)
    assert [beside.p_adjusted, smaller.p_adjusted] == pytest.approx([alone.p_adjusted] * 2)


def test_a_few_seeds_can_be_no_worse():
    scores = {"old": [0.801, 0.803, 0.799, 0.802, 0.8], "new": [0.802, 0.801, 0.8, 0.8, 0.801]}
    table = pd.DataFrame(scores).assign(seed=range(5)).melt("seed", var_name="model", value_name="acc")
    assert outcome(table, "new >= old", margin=0.01).established
    assert outcome(table, "new ~ old", margin=0.01).established


@pytest.mark.parametrize(
    ("values", "options", "span"),
    [(lambda n: right(n // 2, n), {}, 1), (lambda n: np.linspace(2, 9, n), {"bounds": (1, 10)}, 9)],
)
@pytest.mark.parametrize("n", [58, 59])
def test_an_unchanged_system_passes_on_enough_items(values, options, span, n):
    found = outcome({"old": values(n), "new": values(n)}, "new >= old", margin=0.05 * span, **options)
    assert found.established == (span * (1 - 0.05 ** (1 / n)) < 0.05 * span) == (n == 59)
    assert ("at least 59" in found.note) == (n == 58)


def test_groups_are_what_must_be_enough():
    same = dict.fromkeys(["old", "new"], right(300, 600))
    assert not outcome(same, "new >= old", margin=0.05, group=np.arange(600) // 20).established
    assert outcome(same, "new >= old", margin=0.05, group=np.arange(600) // 10).established


def test_identical_outputs_of_unknown_range_get_no_verdict_and_a_remedy(command, write):
    lines = "\n".join(f"the cat number {at} sat on a mat" for at in range(300))
    files = [write(name, lines) for name in ("old.txt", "new.txt")]
    reference = write("ref.txt", lines.replace("a mat", "the mat"))
    done = command("compare", *files, "--ref", reference, "--claim", "new >= old", "--margin", "1")
    assert done.status == 1
    assert "The outputs are identical" in done.words
    assert "--bounds" in done.words


def test_bounds_are_checked_and_reported_where_unused(command, write):
    systems = {"old": OLD, "new": OLD + EVEN}
    with pytest.raises(fairtrial.InputError, match=r"old scores 0.55\d+ on item 1, outside"):
        outcome(systems, "new >= old", margin=0.1, bounds=(0, 0.5))
    for wrong in ("1,0", "0", "a,b", (0, np.inf), 1):
        with pytest.raises(fairtrial.InputError, match="bounds"):
            outcome(systems, "new >= old", margin=0.1, bounds=wrong)
    assert "unused-option" in warned(fairtrial.compare(systems, bounds=(0, 1)))
    assert "unused-option" in warned(fairtrial.compare(systems, bounds=(0, 1), metrics="median", claim="new > 0.1"))
    file = write("scores.csv", pd.DataFrame({"old": OLD, "new": OLD}).to_csv(index=False))
    assert command("compare", file, "--claim", "new >= old", "--margin", "0.1", "--bounds", "-1,1").status == 0


@pytest.mark.parametrize("count", [80, 87, 89, 100])
def test_a_share_is_held_against_a_value_by_the_exact_binomial_test(count):
    found = outcome({"new": right(count, 100)}, "new > 0.8")
    p = min(1, 2 * stats.binomtest(count, 100, 0.8, alternative="greater").pvalue)
    assert (found.established, found.p_adjusted) == (p < 0.05, pytest.approx(p))


@pytest.mark.parametrize("options", [{}, {"metrics": "median"}, {"group": np.arange(80) // 3}, {"unpaired": True}])
def test_a_claim_against_a_value_agrees_with_the_interval(options):
    systems = {"new": 0.5 + EVEN, "old": OLD}
    low = fairtrial.compare(systems, resamples=500, **options).system("new").low
    assert outcome(systems, f"new > {low - 0.01}", **options).established
    assert not outcome(systems, f"new > {low + 1e-4}", **options).established


def test_better_than_a_value_follows_the_direction_of_the_metric():
    errors = {"new": 0.2 + EVEN}
    assert outcome(errors, "new > 0.3", lower_is_better=True).note == "new is shown to score below 0.3."
    assert not outcome(errors, "new > 0.1", lower_is_better=True).established
    assert outcome(errors, "0.1 < new").established
    with pytest.raises(fairtrial.InputError, match=r"two ways.*write 'new > 0.3'"):
        outcome(errors, "new < 0.3", lower_is_better=True)


def test_a_system_s_name_wins_over_a_number():
    assert outcome({"new": OLD + 0.1 + EVEN, "0.9": OLD}, "new > 0.9").established
    assert outcome({"a>=b": OLD + EVEN, "c": OLD}, "a>=b >= c", margin=0.1).established


@pytest.mark.parametrize(
    ("claim", "why"),
    [
        ("new >= old", "needs"),
        ("0.9 > 0.8", "names no system"),
        ("new > 80%", "plain number"),
        ("new > nan", "no system"),
    ],
)
def test_a_claim_that_cannot_be_judged_is_refused(claim, why):
    with pytest.raises(fairtrial.InputError, match=why):
        outcome({"old": OLD, "new": OLD}, claim)


def test_claims_are_adjusted_for_each_other():
    systems = {"old": OLD, "new": OLD + EVEN}
    alone = outcome(systems, "new >= old", margin=0.01).p_adjusted
    both = fairtrial.compare(systems, claim=["new >= old", "new > 0.9"], margin=0.01).claims
    assert both[0].p_adjusted == pytest.approx(2 * alone)


def test_across_data_sets_no_worse_is_the_signed_rank_test():
    (found,) = fairtrial.rank({"old": OLD[:12], "new": OLD[:12] + NOISE[:12]}, claim="new >= old", margin=0.03).claims
    assert found.p_adjusted == pytest.approx(stats.wilcoxon(NOISE[:12] + 0.03, alternative="greater").pvalue)


@pytest.mark.slow
def test_learners_take_the_same_claims_and_a_pilot_ignores_those_without_a_pair(visits, tmp_path):
    learners = {"old": "linear:C=1", "new": "linear:C=1", "floor": "baseline"}
    claims = ["new > 0.3", "new >= floor", "new >= old", "new > 0.99"]
    result = fairtrial.run(
        visits, target="relapse", learners=learners, plan="2x4", claim=claims, margin=0.05, jobs=1, out=tmp_path / "r"
    )
    assert [claim.established for claim in fairtrial.load(tmp_path / "r").claims] == [True, True, True, False]
    assert fairtrial.power(result, effect=0.05).to_dict()["data"]["b"] == "floor"


@pytest.mark.parametrize(
    ("new", "old"), [((10, 10), (190, 200)), ((95, 100), (900, 1000)), ((80, 100), (78, 100)), ((0, 20), (0, 30))]
)
def test_independent_shares_get_the_score_test(new, old):
    found = outcome({"new": right(*new), "old": right(*old)}, "new >= old", margin=0.01, unpaired=True)
    # The likeliest shares at the edge of the margin, by search.
    grid = np.linspace(0.01, 1, 99_001)
    b = grid[np.argmax(stats.binom.logpmf(*new, grid - 0.01) + stats.binom.logpmf(*old, grid))]
    a, n = b - 0.01, new[1] + old[1]
    se = np.sqrt((a * (1 - a) / new[1] + b * (1 - b) / old[1]) * n / (n - 1))
    lead = new[0] / new[1] - old[0] / old[1]
    unseen = (0.99 / (1 + lead)) ** new[1]
    assert found.p_adjusted == pytest.approx(max(stats.norm.sf((lead + 0.01) / se), unseen), rel=0.01)
    assert found.established == (new[0] == 95)


def test_a_perfect_recall_passes_on_enough_positives():
    truth = right(50, 400)
    options = {"reference": truth, "metrics": "recall", "positive": 1}
    assert outcome({"new": truth}, "new > 0.9", **options).p_adjusted == pytest.approx(2 * 0.9**50)
    assert "50 deciding items could all miss" in outcome({"new": truth}, "new > 0.95", **options).note


def test_errors_of_0_say_nothing_of_how_large_one_can_be():
    truth = np.arange(100) * 100.5
    assert not outcome(
        {"new": truth, "old": truth}, "new >= old", margin=0.05, reference=truth, metrics="mae"
    ).established


def test_a_note_says_what_stands_in_the_way_and_what_was_assumed():
    def note(new, **options):
        return outcome({"old": OLD, "new": new}, "new >= old", margin=0.02, **options).note

    assert "80 items could all miss" in note(OLD + EVEN)
    assert "bounds" in outcome({"old": OLD + 1, "new": OLD + 1 + EVEN}, "new >= old", margin=0.1).note
    assert "identical" in note(OLD)
    assert "no spread" in note(OLD - 0.01)
    assert note(OLD - 0.5).endswith("within a margin of 0.02.")
    assert "6 groups could all miss" in outcome({"new": right(196, 200)}, "new > 0.6", group=np.arange(200) % 6).note


def test_samples_that_are_right_or_wrong_have_a_known_range():
    passed = np.random.default_rng(1).integers(2, size=400)
    table = pd.DataFrame({"task_id": np.arange(400) // 5, "old": passed, "new": passed})
    assert outcome(table, "new >= old", margin=0.05, samples=True).p_adjusted == pytest.approx(0.95**80)
