"""What an answer says is what was tested: of a leader, small levels, further metrics, margins and circles."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from statsmodels.stats.multitest import multipletests

import fairtrial
from fairtrial.stats.picking import luck_at


@pytest.fixture
def case(cases):
    return lambda name: pd.read_csv(cases / f"sentences/{name}.csv")


def words(result):
    return " ".join(str(result).split())


def right_answers(shares, items=500, seed=0):
    right = np.random.default_rng(seed).random((len(shares), items)) < np.array(shares)[:, None]
    return {f"s{at}": row * 1 for at, row in enumerate(right)}


def in_levels(result):
    return {part["name"]: part["metrics"][0]["pairs"][0] for part in result.to_dict()["by"]}


# The leader's luck


@pytest.mark.parametrize(("count", "place"), [(3, 0), (10, 0), (10, 1), (10, 9)])
def test_the_luck_of_equal_systems_is_the_expected_normal_order_statistic(count, place):
    expected = stats.beta(count - place, place + 1).expect(stats.norm.ppf)
    rng = np.random.default_rng(0)
    found = [luck_at(place, -np.sort(rng.normal(size=count)), np.eye(count), np.ones(count), rng) for _ in range(300)]
    assert np.mean(found) == pytest.approx(expected, abs=0.1)


@pytest.mark.slow
def test_the_leader_of_200_equal_systems_is_expected_to_score_as_all_do(case):
    result = fairtrial.compare(
        case("200-equal"), reference="y", claim=["cfg113 > 0.81", "cfg92 > 0.805", "cfg113 > 0.7"]
    )
    picked = result.to_dict()["picked"]
    assert (picked["name"], picked["score"]) == ("cfg113", pytest.approx(0.8, abs=0.005))
    assert picked["low"] < 0.79 < 0.81 < picked["high"] < result.system("cfg113").high
    assert [claim.established for claim in result.claims] == [False, False, True]
    assert f"cfg113 leads the 200 partly by luck: on new data, expect {picked['score']:.3f}" in words(result)


def test_the_expected_score_is_near_that_of_picking_on_some_items_and_scoring_on_the_rest():
    scores = right_answers(np.linspace(0.76, 0.82, 20))
    right, rng, anew = np.array(list(scores.values())), np.random.default_rng(1), []
    for _ in range(3000):
        seen, rest = np.split(rng.permutation(500), [368])
        anew.append(right[(right[:, seen].sum(axis=1) + rng.random(20)).argmax(), rest].mean())
    result = fairtrial.compare(scores)
    assert result.picked.score == pytest.approx(np.mean(anew), abs=0.003)
    assert result.picked.score < result.metrics[0].systems[0].score - 0.005


def test_a_clear_winner_keeps_its_score_and_its_claim_and_nothing_is_said():
    scores = right_answers([0.95, 0.6, 0.6, 0.6])
    result, alone = (fairtrial.compare(some, claim="s0 > 0.92") for some in (scores, {"s0": scores["s0"]}))
    leader, picked = result.system("s0"), result.picked
    assert (picked.score, picked.low, picked.high) == (leader.score, leader.low, leader.high)
    assert result.claims == alone.claims
    assert "luck" not in words(result)


def test_a_steady_leader_has_no_part_in_the_luck_of_erratic_rivals():
    rng = np.random.default_rng(2)
    scores = {"steady": rng.normal(5.2, 0.05, 200), **{f"s{at}": rng.normal(5, 2, 200) for at in range(4)}}
    result = fairtrial.compare(scores, claim="steady > 5.15", test="t")
    assert (result.picked.name, result.picked.score) == ("steady", pytest.approx(5.2, abs=0.003))
    assert result.claims[0].established


def test_a_perfect_score_among_many_is_luck_too():
    result = fairtrial.compare(right_answers([0.95] * 40, 50))
    assert result.metrics[0].systems[0].score == 1
    assert result.picked.score == pytest.approx(0.95, abs=0.025)


def test_copies_of_one_system_bring_no_luck():
    (right,) = right_answers([0.8]).values()
    assert fairtrial.compare(dict.fromkeys("abcd", right)).picked.score == right.mean()


def test_a_baseline_and_the_direction_of_the_metric_do_not_change_the_luck():
    rng = np.random.default_rng(2)
    shared = rng.normal(5, 1, (2, 200))
    scores = {f"s{at}": shared[at % 2] - shared[at % 2].mean() + rng.normal(5, 0.3, 200) for at in range(12)}
    plain = fairtrial.compare(scores, test="t").picked
    against = fairtrial.compare(scores, test="t", baseline="s3").picked
    turned = fairtrial.compare({name: -own for name, own in scores.items()}, test="t", lower_is_better=True).picked
    assert (against.score, against.low) == pytest.approx((plain.score, plain.low))
    assert (-turned.score, -turned.high, -turned.low) == pytest.approx((plain.score, plain.low, plain.high))


def test_a_claim_that_only_the_picking_stops_says_so_and_holds_without_adjustment():
    scores = right_answers([0.8] * 30)
    leader = fairtrial.compare(scores).metrics[0].systems[0]
    claim = f"{leader.name} > {leader.low - 0.005:.3f}"
    (outcome,) = fairtrial.compare(scores, claim=claim).claims
    assert not outcome.established
    assert "luck of being picked" in outcome.note
    assert fairtrial.compare(scores, claim=claim, adjust="none").claims[0].established


def test_two_systems_and_scores_of_unknown_direction_have_no_picked_leader():
    assert fairtrial.compare(right_answers([0.8, 0.8])).picked is None
    table = pd.DataFrame({"system": np.repeat(list("abc"), 20), "id": [*range(20)] * 3, "hd95": np.arange(60) % 7})
    assert fairtrial.compare(table, system="system", value="hd95").picked is None


@pytest.mark.slow
def test_a_search_a_run_and_a_race_say_what_to_expect_and_keep_it(tmp_path):
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import ExtraTreeClassifier

    rng = np.random.default_rng(3)
    x, y = rng.normal(size=(120, 4)), np.arange(120) % 2
    search = GridSearchCV(ExtraTreeClassifier(), {"random_state": range(30)}).fit(x, y)
    trees = {f"t{seed}": ExtraTreeClassifier(random_state=seed) for seed in range(8)}
    for result in (
        fairtrial.compare(search),
        fairtrial.run(x, y, learners=trees, plan="2x5", metrics="accuracy", jobs=1),
        fairtrial.race(right_answers([0.5] * 12, 120)),
    ):
        leader = result.metrics[0].systems[0]
        assert result.picked.name == leader.name
        assert result.picked.low < 0.5 < result.picked.high
        assert result.picked.score < leader.score - 0.005
        assert fairtrial.load(result.save(tmp_path / leader.name)).picked == result.picked


def test_a_race_goes_on_until_its_claim_allows_for_the_picking():
    scores = right_answers([0.8] * 6, 1500)
    results = [fairtrial.race(scores, claim=f"{name} > 0.7") for name in scores]
    assert all(result.claims[0].established and result.to_dict()["data"]["stopped"] == "claims" for result in results)


# Further metrics and small levels


def test_further_metrics_are_adjusted_for_each_other_and_the_first_is_not(case):
    table = case("five-metrics")
    names = list(table.columns[2:])
    pairs = [metric.pairs[0] for metric in fairtrial.compare(table, system="system", value=names, test="t").metrics]
    raw = [stats.ttest_rel(*(part[name] for _, part in table.groupby("system"))).pvalue for name in names]
    assert min(raw[1:]) < 0.05
    assert [pair.p_adjusted for pair in pairs] == pytest.approx([raw[0], *multipletests(raw[1:], method="holm")[1]])
    assert {pair.verdict for pair in pairs} == {"undecided"}


def test_enough_swaps_are_drawn_for_a_verdict_on_each_of_many_metrics():
    rng = np.random.default_rng(4)
    table = pd.DataFrame(rng.normal(size=(60, 13)) + np.repeat([0, 5], 30)[:, None]).add_prefix("m")
    table = table.assign(system=np.repeat(["a", "b"], 30), id=[*range(30)] * 2)
    result = fairtrial.compare(table, system="system", value=list(table.columns[:13]), resamples=100)
    assert all(metric.pairs[0].differs for metric in result.metrics)


def test_no_level_of_equal_judge_scores_gets_a_verdict(case):
    result = fairtrial.compare(case("by-levels-judge-scores"), by="task")
    assert {pair["verdict"] for pair in in_levels(result).values()} == {"undecided"}


@pytest.mark.parametrize("unpaired", [False, True])
def test_a_level_that_happens_to_lack_failures_has_its_verdict_withheld(unpaired):
    task = np.repeat(range(10), 20)
    fails = (np.arange(200) % 5 == 0) & (task > 0)
    old, new = 8 + np.arange(200) % 3 / 10, np.where(fails, 2, 9.5 + np.arange(200) % 2 / 10)
    table = pd.DataFrame({"system": np.repeat(["old", "new"], 200), "id": [*range(200)] * 2, "task": [*task] * 2})
    table["score"] = [*old, *new]
    options = {"system": "system", "value": "score", "unpaired": unpaired, "resamples": 999}
    doubted, waived = (
        in_levels(fairtrial.compare(table, by="task", accept=accept, **options))["0"]
        for accept in ((), "unseen-failures")
    )
    assert (doubted["verdict"], doubted["withheld"], waived["verdict"]) == ("undecided", ["unseen-failures"], "better")


def test_failures_that_belong_to_one_level_say_nothing_of_the_others():
    level, noise = np.repeat(range(8), 30), np.random.default_rng(5).normal(5, 0.1, (2, 240))
    new = noise[0] + 0.5 * (level == 0) - 20 * ((level == 1) & (np.arange(240) % 3 == 0))
    assert in_levels(fairtrial.compare({"new": new, "old": noise[1]}, by=level))["0"]["verdict"] == "better"


def test_a_steady_level_keeps_its_verdict_beside_noisy_ones_that_have_no_long_tail():
    noise = np.tile(stats.norm.ppf(np.arange(0.5, 40) / 40), 4) * np.repeat([0.1, 10, 10, 10], 40)
    result = fairtrial.compare({"new": 50.2 + noise, "old": np.full(160, 50)}, by=np.repeat(list("abcd"), 40))
    assert [pair["verdict"] for pair in in_levels(result).values()] == ["better", *["undecided"] * 3]


# Across data sets


def test_the_mean_must_clear_the_margin_as_well_as_the_ranks(case):
    table = case("rank-no-worse")
    result = fairtrial.rank(table, claim=["new >= old", "new ~ old"], margin=0.01)
    assert stats.wilcoxon(table.new - table.old + 0.01, alternative="greater").pvalue < 0.05
    assert not any(claim.established for claim in result.claims)
    assert result.claims[0].p_adjusted >= stats.ttest_1samp(table.new - table.old, -0.01, alternative="greater").pvalue


def test_to_win_by_ranks_is_not_to_be_no_worse_on_average():
    old = np.linspace(0.7, 0.9, 30)
    new = old + np.where(np.arange(30) % 10, 0.01 + np.arange(30) / 1e4, -0.4)
    result = fairtrial.rank(pd.DataFrame({"old": old, "new": new}), claim="new >= old", margin=0.01)
    assert result.pair("new", "old").verdict == "better"
    assert not result.claims[0].established


def test_a_ranking_says_that_it_takes_the_data_sets_to_be_unrelated(case):
    table = case("rank-related")
    grouped = fairtrial.rank(table.assign(family=table.dataset.str.split("_").str[0]), group="family")
    assert "taking the data sets to be unrelated" in words(fairtrial.rank(table))
    assert "unrelated" not in words(grouped)
    assert grouped.metrics[0].pairs[0].verdict == "undecided"


# Battles


def battles(**tallies):
    """For each pair, the wins of each of the two. Each is on the left in half of them."""
    rows = [
        (*(pair if at % 2 else pair[::-1]), winner)
        for pair, wins in tallies.items()
        for winner, count in zip(pair, wins, strict=True)
        for at in range(count)
    ]
    return pd.DataFrame(rows, columns=["left", "right", "winner"])


def test_a_circle_is_named_in_the_answer_and_its_head_to_head_result_stands(case):
    result = fairtrial.arena(case("arena-cycle-uneven"))
    assert [(pair.a, pair.b) for pair in result.metrics[0].pairs if pair.differs] == [("A", "B")]
    assert "No single order fits these battles (A won 16 and lost 34 against C" in words(result).partition("Elo")[0]
    assert "settle" not in words(result)


def test_a_verdict_that_comes_only_from_the_schedule_is_withheld():
    table = battles(xy=(390, 210), yz=(390, 210), xz=(20, 30))
    result = fairtrial.arena(table, claim="x > z")
    assert [pair.outcome for pair in result.metrics[0].pairs] == ["better", "withheld", "better"]
    assert result.claims[0].withheld == ("no-single-order",)
    assert fairtrial.arena(table, claim="x > z", accept="no-single-order").claims[0].established


def test_a_weak_circle_of_three_takes_the_close_verdict_that_comes_from_the_schedule():
    table = battles(xy=(176, 124), yz=(176, 124), xz=(24, 26))
    result = fairtrial.arena(table, claim="x > z")
    assert [pair.outcome for pair in result.metrics[0].pairs] == ["better", "withheld", "better"]
    assert result.claims[0].withheld == ("no-single-order",)
    assert "Some pairs met far more often than others" in words(result)
    assert "This speaks of strength against all these opponents" in words(result)
    assert fairtrial.arena(table, claim="x > z", accept="no-single-order").claims[0].established


@pytest.mark.parametrize(("others", "own"), [((200, 100), (35, 15)), ((200, 100), (0, 1)), ((176, 124), (3, 0))])
def test_a_slight_misfit_takes_no_wide_gap_and_no_pair_that_won_by_itself(others, own):
    clear = fairtrial.arena(battles(xy=others, yz=others, xz=own))
    assert [pair.verdict for pair in clear.metrics[0].pairs] == ["better"] * 3
    assert not clear.warnings


def test_a_lead_that_rests_on_a_chain_of_others_is_withheld_though_no_misfit_is_shown():
    table = battles(wx=(1600, 1400), xy=(1600, 1400), yz=(1600, 1400), wy=(5, 5), xz=(5, 5), wz=(5, 5))
    result = fairtrial.arena(table)
    assert {(pair.a, pair.b) for pair in result.metrics[0].pairs if pair.differs} == {
        ("w", "x"),
        ("x", "y"),
        ("y", "z"),
    }
    assert result.pair("w", "z").withheld == ("no-single-order",)
    assert all(pair.differs for pair in fairtrial.arena(table, accept="no-single-order").metrics[0].pairs)


def test_pairs_that_met_equally_often_lose_no_close_verdict_to_a_slight_misfit():
    result = fairtrial.arena(battles(xy=(170, 130), yz=(162, 138), xz=(160, 140)))
    assert (result.pair("x", "z").verdict, result.warnings) == ("better", ())


@pytest.mark.parametrize(
    "others",
    [{"zb": (420, 580)}, {"yz": (60, 60)}, {"xb": (11_200, 8800)}, {"xc": (560, 440), "yc": (490, 510)}],
    ids=["one baseline", "a stray rival", "one that met it far more", "two baselines"],
)
def test_systems_that_met_the_same_baselines_are_compared_on_those_and_the_answer_says_so(others):
    result = fairtrial.arena(battles(**{"xb": (560, 440), "yb": (480, 520)} | others))
    assert result.pair("x", "y").verdict == "better"
    assert "This speaks of strength against the opponents that a pair shared" in words(result)


def test_strengths_that_fit_decide_a_pair_that_seldom_met():
    result = fairtrial.arena(battles(xy=(390, 210), yz=(390, 210), xz=(4, 2)))
    assert (result.pair("x", "z").verdict, result.warnings) == ("better", ())


# Judges, wide tables, few groups and planning


def test_one_rare_verdict_of_a_lenient_judge_does_not_carry_the_estimate_away():
    judge, labels = np.ones(1000), np.full(1000, np.nan)
    judge[[0, 500]], labels[:30] = 0, np.arange(30) >= 12
    result = fairtrial.compare({"a": judge}, human={"a": labels})
    assert result.system("a").score == pytest.approx(0.6, abs=0.035)


@pytest.mark.slow
def test_one_pass_gives_no_close_verdict_on_fits_that_nearly_interpolate(tmp_path):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(100, 100)), rng.normal(size=100)
    learners = {"ridge": Ridge(), "mean": "baseline"}

    def run(**options):
        return fairtrial.run(x, y, learners=learners, metrics="mae", jobs=1, **options)

    assert run(plan=5, accept="near-interpolation").pair("ridge", "mean").verdict == "worse"
    assert not run(plan="3x5").pair("ridge", "mean").withheld
    learners["far"] = lambda rows: np.full(len(rows), 1000)
    for result in (run(plan=5, out=tmp_path / "kept"), fairtrial.compare(tmp_path / "kept/predictions.csv")):
        assert [pair.withheld for pair in result.metrics[0].pairs] == [("near-interpolation",), (), ()]


@pytest.mark.slow
def test_the_coefficients_of_a_fit_count_and_not_the_columns_of_the_table():
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures
    from sklearn.tree import DecisionTreeRegressor

    x = np.random.default_rng(0).normal(size=(60, 10))
    learners = {
        "terms": make_pipeline(PolynomialFeatures(), Ridge()),
        "tree": DecisionTreeRegressor(),
        "tuned": "ridge",
    }
    facts = fairtrial.run(x, x[:, 0], learners=learners, plan=3, jobs=1).to_dict()["plan"]["learners"]
    assert [own.get("coefficients") for own in facts.values()] == [pytest.approx(66, abs=1), None, None]


def four_weak_groups(column, values):
    gaps = np.tile(stats.norm.ppf(np.arange(0.5, 50) / 50), 4) + np.repeat([0.5, 0.35, 0.2, 0.05], 50)
    assert stats.f_oneway(*gaps.reshape(4, 50)).pvalue > 0.1
    return pd.DataFrame({"id": range(200), "a": 5 + gaps, "b": 5.0, column: np.repeat(values, 50)})


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("speaker", ["Ann", "Bo", "Cy", "Di"]),
        ("c", ["s0", "s1", "s2", "s3"]),
        ("speakers", ["Ann", "Bo", "Cy", "Di"]),
        ("subject", ["no. 1", "no. 2", "no. 3", "no. 4"]),
        ("c", ["spk_1", "spk_2", "spk_3", "unknown"]),
        ("c", ["X017", "X203", "X044", "X001"]),
        ("c", ["Speaker A", "Speaker B", "Speaker C", "Speaker D"]),
        ("c", ["Annotator 1", "Annotator 2", "Annotator 3", "Annotator 4"]),
        ("c", ["3fa85f64", "9b1deb4d", "1b9d6bcd", "6ec0bd7f"]),
        ("subject_id", [101, 102, 103, 104]),
        ("source_id", [84, 174, 652, 1462]),
    ],
)
def test_a_few_individuals_are_a_sample_whatever_stands_beside_them(column, values):
    table = four_weak_groups(column, values)
    others = {f"kind_{count}": np.resize(list("uvwxyz")[:count], 200) for count in (3, 4, 5, 6)}
    for given in (table, table.assign(**others)):
        result = fairtrial.compare(given, claim="a > b")
        assert result.pair("a", "b").withheld == result.claims[0].withheld == ("groups-suspected",)
        assert f'The results may cluster by "{column}"' in words(result)


@pytest.mark.parametrize(
    "values",
    [
        "law,math,art,code",
        "law,math,art,",
        "Level 1,Level 2,Level 3,Level 4",
        "LABEL_0,LABEL_1,LABEL_2,LABEL_3",
        "gsm8k,math500,aime24,wmt22",
        "wmt21,wmt22,wmt23,wmt24",
        "v1,v2,v3,v4",
        "A1,A2,B1,B2",
        "1k,2k,4k,8k",
        "ctx512,ctx1024,ctx2048,ctx4096",
        "FY2019,FY2021,FY2022,FY2023",
        "2024-01,2024-02,2024-03,2024-04",
        "user error,user request,user feedback,user story",
    ],
)
def test_a_few_kinds_are_said_to_be_fixed(values):
    topics = fairtrial.compare(four_weak_groups("topic", values.split(",")))
    assert (topics.pair("a", "b").verdict, topics.to_dict()["fixed_parts"]) == ("better", ["topic"])
    assert 'It holds for these values of "topic", and says nothing of others.' in words(topics)


def test_a_column_of_ids_shows_that_the_names_before_it_are_a_sample():
    table = four_weak_groups("who", ["Ann", "Bo", "Cy", "Di"]).assign(c=np.repeat(["s1", "s2", "s3", "s4"], 50))
    assert fairtrial.compare(table).pair("a", "b").withheld == ("groups-suspected",)


def test_what_would_settle_a_pair_is_a_new_test_of_at_least_twice_the_size():
    sizes, counts = [200, *[5] * 11], []
    for seed in range(12):
        group = np.repeat(range(12), sizes)
        rng = np.random.default_rng(seed)
        gaps = rng.normal(0.15, 0.3, 12)[group] + rng.normal(0, 0.3, len(group))
        result = fairtrial.compare({"a": 5 + gaps, "b": np.full(len(gaps), 5.0)}, group=group)
        counts += map(int, re.findall(r"a new test on about (\d+) groups", words(result)))
    assert len(counts) > 5
    assert min(counts) >= 24


def test_shared_prompts_that_were_waived_do_not_return_as_a_misfit(data):
    result = fairtrial.arena(data / "evals/llmfao/crowd-comparisons.csv", accept=["groups-suspected", "position-bias"])
    assert (sum(pair.differs for pair in result.metrics[0].pairs), result.warnings) == (607, ())
