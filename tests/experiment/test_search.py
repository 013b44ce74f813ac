import numpy as np
import pytest

import fairtrial
from fairtrial.experiment.tuning import tune
from fairtrial.experiment.tuning.search import GridSearch

GRID = [{"C": 0.1}, {"C": 1}, {"C": 10}]


@pytest.mark.parametrize(
    ("merits", "chosen", "edges"),
    [
        ([0.5, 0.9, 0.9], 1, {}),
        ([0.5, 0.6, 0.9], 10, {"C": "highest"}),
        ([0.9, 0.6, -np.inf], 0.1, {"C": "lowest"}),
        ([-np.inf] * 3, 1, {}),
    ],
)
def test_a_grid_search_needs_nothing_but_merits(merits, chosen, edges):
    choice = GridSearch(GRID).choose(lambda candidates: np.array(merits))
    assert (choice.settings, choice.edges) == ({"C": chosen}, edges)


@pytest.mark.slow
def test_a_search_may_ask_about_one_candidate_at_a_time(visits, monkeypatch):
    calls = []

    class OneAtATime(GridSearch):
        def choose(self, evaluate):
            merits = np.concatenate([evaluate([settings]) for settings in self.candidates])
            calls.append(len(merits))
            return super().choose(lambda candidates: merits)

    def run():
        return fairtrial.run(visits, target="relapse", learners="knn,tree", plan=2, jobs=1).to_dict()["metrics"]

    all_at_once = run()
    monkeypatch.setattr(tune, "GridSearch", OneAtATime)
    assert run() == all_at_once
    assert len(calls) == 4
