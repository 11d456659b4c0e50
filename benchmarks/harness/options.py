"""The benchmark's command line."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import attrs

__all__ = ["Options", "parse_options"]


@attrs.frozen(kw_only=True)
class Options:
    suites: Sequence[str]
    only: Sequence[str]
    scenarios: Sequence[str]
    rounds: int
    seconds: int
    size: int
    cache: Path
    data: Path


def parse_options(
    arguments: Sequence[str],
    *,
    suites: Sequence[str],
    contenders: Sequence[str],
    scenarios: Sequence[str],
) -> Options:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Measure Pipo beside its peers, on 127.0.0.1."
    )
    for flag, what, names in (
        ("--suites", "suites", suites),
        ("--only", "contenders", contenders),
        ("--scenarios", "intake loads", scenarios),
    ):
        parser.add_argument(
            flag,
            type=_some_of(names),
            default=names,
            metavar="A,B",
            help=f"{what}: some of {','.join(names)} (default: all)",
        )
    parser.add_argument(
        "--rounds", type=_up_to(25), default=3, help="runs of each measurement (default: 3)"
    )
    parser.add_argument(
        "--seconds", type=_up_to(60), default=8, help="length of the longest load (default: 8)"
    )
    parser.add_argument(
        "--size",
        type=_up_to(10_000_000, least=1000),
        default=1_000_000,
        help="settled packets in the large journal; the features scale too (default: %(default)s)",
    )
    parser.add_argument(
        "--cache",
        type=_folder,
        default="~/.cache/pipo-bench",
        help="where peers and filled journals are kept (default: %(default)s)",
    )
    parser.add_argument(
        "--data", type=_folder, help="a folder on the disk to measure (default: data in the cache)"
    )
    given = vars(parser.parse_args(arguments))
    # Not the system's temporary folder: that is often in memory, where fsync is free.
    return Options(**given | {"data": given["data"] or given["cache"] / "data"})


def _some_of(known: Sequence[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        chosen = [name.strip() for name in text.split(",")]
        for name in chosen:
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return chosen

    return names


def _up_to(most: int, *, least: int = 1) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most}")
        return int(text)

    return count


def _folder(text: str) -> Path:
    return Path(text).expanduser().resolve()
