"""What programs and stored files may rely on. Add to these; change or remove nothing."""

import inspect
import json
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

import fairtrial
from fairtrial.core import raw_options as options
from fairtrial.files.truth_file import read_truth
from fairtrial.store.fits import FitStore

FORMATS = Path(__file__).with_name("formats")

JUDGING = "adjust alpha baseline claim margin resamples seed test"
READING = "dates decimal delimiter encoding header sheet"
SCORING = "cost group group_pattern lower_is_better metrics override positive weight"
ROWS = f"{READING} format group group_pattern ignore target task time"
FITTING = (
    f"{JUDGING} {READING} {SCORING} categorical dev_data ignore jobs keep learners out plan plot scheduler target "
    "task test_data time timeout"
)
KEYWORDS = {
    "run": f"{FITTING} oracle_input oracles save_model",
    "curve": f"{FITTING} goal over sizes",
    "sweep": f"{FITTING} learner vary",
    "compare": (
        f"{JUDGING} {READING} {SCORING} average by filter folds format id ignore normalize oracles out plot "
        "reference system tokenize unpaired value"
    ),
    "rank": f"{JUDGING} {READING} dataset drop_incomplete ignore lower_is_better metrics out plot system value",
    "power": "accuracies adjust alpha claim comparisons disagreement effect n out plot power sd",
    "synth": "degree features force groups imbalance irrelevant noise out plot rows seed terms",
    "split": f"{ROWS} force looks out seed shares",
    "audit": f"{ROWS} clean",
}
PARAMETERS = {
    "run": "X y options",
    "curve": "X y options",
    "sweep": "X y options",
    "compare": "systems options",
    "rank": "scores options",
    "power": "pilot options",
    "synth": "kind options",
    "split": "data options",
    "audit": "train test options",
    "blind": "action file looks",
    "report": "result out figure",
    "demo": "options",
    "load": "folder",
    "Tuned": "estimator grid",
}
STATS = {
    "adjust": "p_values method statistics null",
    "bayesian_correlated_t": "a b test_share margin",
    "bayesian_signed_rank": "a b margin resamples seed",
    "bootstrap": "data statistic method resamples alpha seed",
    "corrected_t": "a b test_share strength alpha alternative",
    "delong": "truth a b alpha alternative",
    "equivalence": "a b margin test_share alpha",
    "exact_binomial": "successes n alpha",
    "five_by_two_f": "a b",
    "five_by_two_t": "a b alternative",
    "friedman": "scores lower_is_better alpha",
    "mcnemar": "a b alpha alternative",
    "mean_interval": "values method alpha",
    "paired_t": "a b alpha alternative",
    "permutation_test": "a b paired resamples alternative seed",
    "sign_test": "a b alternative",
    "welch_t": "a b alpha alternative",
    "wilcoxon": "a b alternative",
    "wilson": "successes n alpha poisson_edge",
    "Friedman": "mean_ranks chi2 chi2_ties f p critical_difference",
    "Inference": "estimate p se low high statistic df",
    "Interval": "estimate se low high",
    "Posterior": "better equivalent worse",
}


def test_the_python_names():
    assert set(fairtrial.__all__) == {*PARAMETERS, "FairtrialError", "Result", "stats", "__version__"}
    assert set(fairtrial.stats.__all__) == set(STATS)
    for module, expected in ((fairtrial, PARAMETERS), (fairtrial.stats, STATS)):
        assert {name: " ".join(inspect.signature(getattr(module, name)).parameters) for name in expected} == expected
    assert {name for name in vars(fairtrial.Result) if name[0] != "_"} == {
        "to_dict",
        "to_json",
        "to_frame",
        "plot",
        "save",
    }


@pytest.mark.parametrize("name", KEYWORDS)
def test_each_command_s_keywords_and_flags(command, name):
    keywords, shown = set(KEYWORDS[name].split()), command(name, "--help").out
    assert keywords <= set(getattr(options, f"{name.title()}Options").__annotations__)
    flags = {{"metrics": "metric", "reference": "ref"}.get(key, key).replace("_", "-") for key in keywords}
    assert set(re.findall(r"(?m)^│ [* ]{0,3}--(?!no-)([a-z-]+)", shown)) == flags | {"json", "quiet"}
    assert f"Example: fairtrial {name}" in shown


def holds(found, stored):
    if isinstance(stored, dict):
        return all(key in found and holds(found[key], value) for key, value in stored.items())
    return len(found) == len(stored) and all(map(holds, found, stored)) if isinstance(stored, list) else found == stored


@pytest.mark.parametrize(
    "name", ["run/result.json", "compare.json", "rank.json", "curve.json", "sweep.json", "power.json", "audit.json"]
)
def test_a_stored_result_opens_whole(name, tmp_path):
    result = fairtrial.load(FORMATS / name)
    assert holds(result.to_dict(), json.loads((FORMATS / name).read_text()))
    assert fairtrial.report(result, out=tmp_path / "r.md").stat().st_size


def test_the_other_stored_formats_open(command, tmp_path):
    folder = shutil.copytree(FORMATS, tmp_path / "formats")
    assert len(fairtrial.load(folder / "run").to_frame("predictions")) == 2 * 30
    keys = [key for (key,) in sqlite3.connect(folder / "run/fits.sqlite").execute("select key from fits")]
    assert [len(FitStore(folder / "run").get(key).items.predicted) for key in keys] == [10] * 6
    assert read_truth(folder / "toy.csv")[0]["accuracy"] == pytest.approx(0.8413, abs=1e-4)
    assert command("run", folder / "experiment.toml", "--json").json["claims"][0]["status"] == "confirmatory"
    assert (
        command("compare", folder / "a.txt", folder / "b.txt", "--ref", folder / "test.txt", "--json").json["blind"][
            "looks"
        ]
        == 1
    )
