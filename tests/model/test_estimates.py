"""The model's estimates, held to the times that real cards took.

These are the problems that are quickest to set up. `./dev bench model` runs them all.
"""

from model import launches
from support.case import BINARY, Case

PROBLEMS = {
    "h100": "tuning/banks tuning/counters tuning/functions held_out_1/primes",
    "h200": "tuning/divergence tuning/transpose held_out_1/compact held_out_1/blur",
}


class Estimates(Case):
    def test_they_are_near_the_recorded_times_and_in_their_order(self):
        for card, names in PROBLEMS.items():
            with self.subTest(card):
                found = launches.estimate(BINARY, card, names.split())
                self.assertGreater(found.launches, 25)
                self.assertLess(found.median, 0.10, found)
                self.assertLess(found.mean, 0.15, found)
                self.assertEqual(found.within_two, 1, found)
                self.assertGreater(found.ordered, 0.97, found)
