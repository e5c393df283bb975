"""A plain launch, which is screened first, finds what a traced one finds, which never is."""

import os
from collections import Counter
from random import Random

from safety.random_races import REFILL, SETUP, make_kernel, make_launch
from support.case import COMMAND, Case
from support.conversation import Conversation

ROUNDS = int(os.environ.get("CUREPL_TEST_ROUNDS", "1"))


class RandomRaces(Case):
    def ask(self, statement):
        answer = self.session.run(statement)
        self.assertTrue(answer["ok"], answer)
        return answer

    def outcome(self, launch):
        for statement in REFILL:
            self.ask(statement)
        answer = self.ask(launch)
        warnings = [(each["message"], each["notes"]) for each in answer["warnings"]]
        return warnings, answer["results"][0]["wrote"]

    def test_screening_hides_nothing(self):
        self.session = Conversation(COMMAND, self.folder, self.environment)
        self.addCleanup(self.session.close)
        for statement in SETUP:
            self.ask(statement)
        seen = Counter()
        for seed in range(16 * ROUNDS):
            random = Random(seed)
            kernel = make_kernel(random, f"k{seed}")
            self.ask(kernel)
            for launch in (make_launch(random, f"k{seed}", kernel) for _ in range(5)):
                warnings, wrote = self.outcome(launch)
                traced = self.outcome("trace " + launch)
                self.assertEqual((warnings, wrote), traced, f"{kernel}\n{launch}")
                seen.update([" ".join(message.split()[:3]) for message, _ in warnings] or ["none"])
        for kind in "none", "race in shared", "race in global", "read of unwritten":
            self.assertGreater(seen[kind], 2, seen)
