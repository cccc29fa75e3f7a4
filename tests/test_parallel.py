import os

import pytest

from spamnb.errors import SpamnbError
from spamnb.parallel import parallel_map


def test_results_keep_their_order_however_large():
    items = [bytes([number % 256]) * (number * 997 % 30_000) for number in range(500)]
    assert list(parallel_map(bytes.upper, items, len, 3)) == [item.upper() for item in items]


def test_a_worker_that_dies_ends_the_run():
    def work(number):
        return os.kill(os.getpid(), 9) if number == 500 else number

    with pytest.raises(SpamnbError, match="a worker process died"):
        list(parallel_map(work, range(1000), int, 2))


def test_an_error_in_a_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda number: 1 / (number - 500), range(1000), int, 2))


def test_small_batches_with_large_answers_do_not_block():
    answers = parallel_map(lambda number: bytes(50_000), range(2000), lambda _: 0, 2)
    assert sum(map(len, answers)) == 100_000_000
