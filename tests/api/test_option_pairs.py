"""Every pair of the options that describe the structure of the data either gives a verdict or has a reason not to."""

import itertools

import numpy as np
import pandas as pd
import pytest

import fairtrial
from fairtrial.analysis.designs.choice import refusals
from tests.generated import assert_in_page, table

OPTIONS = {
    "--by": {"by": "domain"},
    "--weight": {"weight": "w"},
    "--group": {"group": "doc"},
    "--run": {"run": "seed"},
    "--fold": {"fold": "part"},
    "--unpaired": {"unpaired": True},
    "--human": {"human": "people"},
    "--sequential": {"sequential": True},
    "--missing": {"missing": "drop"},
    "--samples": {"samples": True},
    "a second --value": {"value": ["score", "other"]},
}
PAIRS = list(itertools.combinations(OPTIONS, 2))
TOOK_EFFECT = {
    "--by": lambda found: [part["name"] for part in found["by"]] == ["law", "news"],
    "--weight": lambda found: found["data"]["weighted"],
    "--group": lambda found: found["groups"] >= 60,
    "--run": lambda found: "runs" in found["data"] or len(found["metrics"][0]["systems"][0]["split_scores"]) == 15,
    "--fold": lambda found: found["about"] == "method",
    "--unpaired": lambda found: found["data"]["unpaired"],
    "--human": lambda found: "judge" in found,
    "--sequential": lambda found: "sequential" in found,
    "--missing": lambda found: found["data"]["missing_items"]["systems"] == {"old": 1},
    "--samples": lambda found: "samples" in found["data"] or "folds" in found["data"],
    "a second --value": lambda found: (
        [metric["name"] for metric in found["metrics"]]
        == ["score", "people-from-other" if "judge" in found else "other"]
    ),
}


def scores_for(flags):
    """120 items on which new is far better, with the repeats and holes that the flags speak of."""
    rng = np.random.default_rng(0)
    levels = [["old", "new"], range(3 if "--run" in flags else 1), range(120), range(2 if "--samples" in flags else 1)]
    rows = pd.MultiIndex.from_product(levels, names=["system", "seed", "id", "try"]).to_frame(index=False)
    score = rng.uniform(0, 0.4, len(rows)) + 0.5 * (rows.system == "new")
    rows = rows.assign(
        score=score, other=score / 2, people=(score + rng.normal(0, 0.03, len(rows))).where(rows.id % 3 > 0)
    )
    rows = rows.assign(doc=rows.id // 2, domain=np.where(rows.id // 2 % 2, "law", "news"), w=1 + rows.id % 4)
    rows["part"] = rows.doc % 5
    if "--missing" in flags:
        rows.loc[(rows.system == "old") & (rows.id == 7), "score"] = np.nan
    return rows


def reason(first, second):
    return refusals().get((first, second)) or refusals().get((second, first))


@pytest.mark.slow
@pytest.mark.parametrize("flags", PAIRS, ids=" with ".join)
def test_a_pair_of_options_gives_a_verdict_or_its_reason(flags):
    options = (
        {"system": "system", "id": "id", "value": "score", "resamples": 200} | OPTIONS[flags[0]] | OPTIONS[flags[1]]
    )
    if why := reason(*flags):
        with pytest.raises(fairtrial.InputError, match="cannot go with") as refusal:
            fairtrial.compare(scores_for(flags), **options)
        assert why in str(refusal.value)
        return
    result = fairtrial.compare(scores_for(flags), **options)
    assert result.pair("new", "old").verdict == "better"
    assert result.pair("new", "old").diff == pytest.approx(0.5, abs=0.05)
    assert [flag for flag in flags if not TOOK_EFFECT[flag](result.to_dict())] == []
    assert result.to_text(details=True)


def test_at_most_nine_of_the_55_pairs_are_refused():
    assert len(PAIRS) == 55
    assert sum(bool(reason(*flags)) for flags in PAIRS) <= 9


def test_the_manual_lists_each_refusal():
    refused, alike = {}, {}
    for flag, other in refusals():
        refused.setdefault(f"`{flag}`", []).append(f"`{other}`")
    for flag, others in refused.items():
        alike.setdefault(", ".join(others), []).append(flag)
    rows = [[", ".join(flags), others] for others, flags in alike.items()]
    assert_in_page("docs/reference/commands.md", "refusals", table(["Option", "Not with"], rows))


def test_runs_that_no_flag_names_are_refused_as_named_ones_are():
    runs = {"old": [[0.1] * 20, [0.2] * 20], "new": [[0.3] * 20, [0.5] * 20]}
    with pytest.raises(fairtrial.InputError, match="variation between runs"):
        fairtrial.compare(runs, sequential=True)
