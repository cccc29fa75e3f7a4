"""Random lives of a mailbox: deliveries, moves, flags, restores and runs."""

import random
import shutil
from itertools import count

import pytest
from helpers import about, write
from maildirs import Maildir, sort

import spamnb
from spamnb.learning.hook import learn_from_move
from spamnb.report.headers import with_verdict
from spamnb.store.file import ModelFile

FOLDERS = ["", ".Junk", ".Archive", ".Receipts", ".Trash"]
KEYWORDS = "0 $Junk\n1 $NotJunk\n"
SEEDS = range(12)


class Life:
    """The same seed gives the same life, with Dovecot's hook or without."""

    def __init__(self, root, seed, has_hook):
        self.chance, self.has_hook, self.numbers = random.Random(seed), has_hook, count(1000)
        self.account, self.model = Maildir(root / "Maildir").with_past(), root / "model"
        self.backup, self.mails = root / "backup", []
        for folder in FOLDERS:
            write(self.account.folder(folder) / "dovecot-keywords", KEYWORDS)
        spamnb.train(self.account.root, [("receipts", "Receipts")], model=self.model)
        self.run()

    def run(self):
        sort(self.account, "--model", self.model)
        if self.chance.random() < 0.3:
            spamnb.train(self.account.root, model=self.model)

    def learned(self):
        return ModelFile(str(self.model)).ledger().entries.labels()

    def deliver(self):
        number, folder = next(self.numbers), ""
        raw = about(self.chance.choice(["ham", "spam", "work"]), number)
        raw = raw.replace(b"ann@", b"x%d@" % number)
        if self.chance.random() < 0.3:  # through `filter` and a rule
            decision = spamnb.Classifier(self.model).classify(raw)
            raw = with_verdict(raw, decision, spamassassin=False)
            folder = ".Junk" if decision.verdict == "spam" else ""
        self.account.add(raw, folder)
        self.mails.append(raw)

    def whereabouts(self, raw):
        path = self.account.find(raw)
        folder = path.parent.parent.name.removeprefix("Maildir")
        return folder, path.name.partition(":2,")[2]

    def put(self, raw, folder, flags):
        source, _ = self.whereabouts(raw)
        self.account.move(self.account.find(raw), folder, flags)
        if self.has_hook and source != folder and ".Junk" in (source, folder):
            learn_from_move(str(self.model), raw, folder.strip(".") or "INBOX")

    def act(self, raw, flags_to_toggle="SFRab"):
        folder, flags = self.whereabouts(raw)
        if self.chance.random() < 0.7:
            self.put(raw, self.chance.choice([f for f in FOLDERS if f != folder]), flags)
        else:
            toggled = set(flags) ^ {self.chance.choice(flags_to_toggle)}
            self.put(raw, folder, "".join(sorted(toggled)))

    def step(self):
        self.deliver()
        restores = self.chance.random() < 0.2
        if restores:
            shutil.copytree(self.account.root, self.backup)
        self.run()
        if restores:
            shutil.rmtree(self.account.root)
            self.backup.rename(self.account.root)
            self.run()
        for raw in self.chance.sample(self.mails, min(2, len(self.mails))):
            self.act(raw)
        self.run()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_life_teaches_the_same_with_and_without_the_hook(home, seed):
    lives = [Life(home / str(has_hook), seed, has_hook) for has_hook in (True, False)]
    for _ in range(8):
        for life in lives:
            life.step()
        assert lives[0].learned() == lives[1].learned()


@pytest.mark.parametrize("seed", SEEDS)
def test_an_act_that_is_undone_leaves_the_counts_as_they_were(home, seed):
    life = Life(home, seed, has_hook=seed % 2)
    for _ in range(3):
        life.step()
    for _ in range(6):
        life.deliver()
        life.run()
        raw = life.mails[-1]
        folder, _ = life.whereabouts(raw)
        life.put(raw, folder, life.chance.choice(["", "S"]))
        life.run()
        for _ in range(2):
            before, whereabouts = life.learned(), life.whereabouts(raw)
            life.act(raw, flags_to_toggle="Fab")  # a mail that has been read cannot be unread
            life.run()
            life.put(raw, *whereabouts)
            life.run()
            assert life.learned() == before
