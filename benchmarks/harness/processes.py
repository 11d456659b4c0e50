"""Start programs so that none of them, nor any child, outlives its `with` block."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs
import psutil

from benchmarks.harness.failures import Unavailable

__all__ = ["Command", "end_of_log", "run_to_end", "running"]


@attrs.frozen
class Command:
    arguments: Sequence[str | int | Path]
    environment: Mapping[str, str | int | Path] = attrs.Factory(dict)

    def __str__(self) -> str:
        return " ".join([Path(self.arguments[0]).name, *map(str, self.arguments[1:])])


@contextmanager
def running(command: Command, *, folder: Path, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` in `folder`, and kill what is left of its processes on the way out."""
    try:
        with log.open("ab") as output:
            process = subprocess.Popen(
                [str(argument) for argument in command.arguments],
                env=os.environ | {name: str(value) for name, value in command.environment.items()},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
    except OSError as error:
        raise Unavailable(f"cannot run {command.arguments[0]}: {error.strerror}") from None
    try:
        yield process
    finally:
        # An engine's runners have sessions of their own.
        others = (
            psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        )
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        for other in others:
            with suppress(psutil.NoSuchProcess):
                other.kill()
        process.wait(30)


def run_to_end(command: Command, *, folder: Path, log: Path, timeout: float) -> float:
    """Return the seconds that a successful run took, launch included."""
    began = time.perf_counter()
    with running(command, folder=folder, log=log) as process:
        # `wait(timeout)` polls, and would add up to 50 ms to the time.
        limit = threading.Timer(timeout, process.kill)
        limit.start()
        try:
            status = process.wait()
        finally:
            limit.cancel()
        seconds = time.perf_counter() - began
    if seconds >= timeout:
        raise Unavailable(f"`{command}` took over {timeout:g} s{end_of_log(log)}")
    if status != 0:
        raise Unavailable(f"`{command}` exited with {status}{end_of_log(log)}")
    return seconds


def end_of_log(log: Path) -> str:
    """The last lines that a program wrote, to append to a message."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 4000))
        lines = file.read().decode(errors="replace").strip().splitlines()[-12:]
    return "".join(f"\n    {line}" for line in lines)
