import pytest
from shop.cart import lines


class TestCart:
    def test_adds_tax(self):
        print("rate is 20")
        assert lines() == [{"name": "tea", "price": 3}, {"name": "tax", "price": 2}]

    @pytest.mark.parametrize("size", [2], ids=["a::b c"])
    def test_adds_tax_twice(self, size):
        assert len(lines()) == size

    @pytest.mark.skip
    def test_ships(self):
        pass
