"""The notes that runs leave for one another."""

import time

import pytest

from spamnb.mailboxes.state import DAY, is_notice_due


def due_on(days, monkeypatch, at_once=True):
    answers = []
    for day in days:
        monkeypatch.setattr(time, "time", lambda day=day: 2e9 + day * DAY)
        answers.append(is_notice_due("model", "too little spam", at_once))
    return answers


@pytest.mark.parametrize("at_once", [True, False])
def test_a_notice_is_due_once_a_week(at_once, monkeypatch):
    assert due_on([0, 6, 7, 8], monkeypatch, at_once) == [at_once, False, True, False]


def test_a_clock_that_was_ahead_silences_no_notice(monkeypatch):
    assert due_on([365, 0, 1], monkeypatch) == [True, True, False]
