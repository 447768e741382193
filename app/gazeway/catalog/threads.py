"""Linear algebra on many small matrices."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread.

    On a busy computer, its threads spend many times longer waiting for each other than they save.
    """
    with _libraries().limit(limits=1, user_api="blas"):
        yield
