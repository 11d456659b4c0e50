"""Turn what the system says about a file into a step's error."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from pipo_connectors.failures import StepError

__all__ = ["failure_of", "reporting"]


def failure_of(error: OSError, path: str) -> StepError:
    message = f"{path}: {error.strerror}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return StepError("disk_full", message, hint="free some space on that disk")
    return StepError("io", message, hint="check the path and its permissions")


@contextmanager
def reporting(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise failure_of(error, path) from error
