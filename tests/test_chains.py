import pytest

from tests.chains import is_drawn


@pytest.mark.parametrize("first", range(0, 200, 25))
def test_random_chains_draw_or_say_why_not(first):
    assert sum(map(is_drawn, range(first, first + 25))) >= 8
