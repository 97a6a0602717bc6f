import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from convqa.runtime.threads import single_threaded


@pytest.fixture(autouse=True)
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def counts():
    """Torch's own, OpenMP's and MKL's."""
    report = torch.__config__.parallel_info()
    return set(map(int, re.findall(r"get_(?:num|max)_threads\(\) : (\d+)", report)))


def in_a_new_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def inside_and_after():
    with single_threaded():
        with single_threaded():
            pass
        inside = counts()
    return inside, counts()


def test_the_limit_holds_inside_and_ends_after():
    assert inside_and_after() == in_a_new_thread(inside_and_after) == ({1}, {3})


def test_a_thread_that_starts_meanwhile_has_every_thread():
    with single_threaded():
        assert in_a_new_thread(counts) == {3}
        assert in_a_new_thread(inside_and_after) == ({1}, {3})
    assert counts() == in_a_new_thread(counts) == {3}


def test_an_error_ends_the_limit():
    with pytest.raises(KeyError), single_threaded():
        raise KeyError
    assert counts() == {3}
