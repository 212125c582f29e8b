import os

from django.test import SimpleTestCase as TestCase
from shop import price


class Price(TestCase):
    def test_rounds(self):
        self.assertEqual(price.whole(1.6), 2)

    def test_is_plain(self):
        self.assertFalse("marker-watch-tests-" in str(os.environ))
