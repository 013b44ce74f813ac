import numpy as np
import pytest

from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import FAMILIES, find_metric
from fairtrial.metrics.score_names import way_of


@pytest.mark.parametrize(("family", "name"), [(family, name) for family in FAMILIES for name in FAMILIES[family]])
def test_scores_under_a_metric_s_name_go_in_that_metric_s_direction(family, name):
    options = MetricOptions(("no", "yes"), positive=1, cost=1 - np.eye(2))
    assert (way_of(name) == "lower") != find_metric(name.replace("CLASS", "no"), family, options).higher_is_better
