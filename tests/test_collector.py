import gc

import pytest

from hdgram import HdgramError, datasets, hd


@pytest.mark.parametrize("setting", [(650, 9, 8), (0, 10, 10), (500_000, 10, 10)])
def test_the_collector_is_left_as_the_user_set_it(setting, tmp_path):
    usual, iris = gc.get_threshold(), hd(datasets.iris())
    gc.set_threshold(*setting)
    try:
        iris.save(tmp_path / "chart.json")
        with pytest.raises(HdgramError):
            iris.color("nothing").save(tmp_path / "chart.json")
        assert gc.get_threshold() == setting
    finally:
        gc.set_threshold(*usual)
