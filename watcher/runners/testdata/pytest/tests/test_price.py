import os

from shop import price


def test_rounds():
    assert price.whole(1.6) == 2


def test_is_plain():
    is_steered = "marker-watch-tests-" in str(os.environ)
    assert not is_steered
