from unittest import TestCase, skip

from shop.cart import lines


class Cart(TestCase):
    maxDiff = 10

    def test_adds_tax(self):
        print("rate is 20")
        self.assertEqual(lines(), [{"name": "tea", "price": 3}, {"name": "tax", "price": 2}])

    def test_adds_tax_twice(self):
        self.assertEqual(len(lines()), 2)

    @skip("no boats")
    def test_ships(self):
        pass
