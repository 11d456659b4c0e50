"""Run trials in interleaved rounds. One that goes wrong loses all its figures."""

from collections.abc import Callable, Mapping

from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.markdown import figure
from benchmarks.harness.report import show_progress

__all__ = ["Trial", "interleaved"]

Trial = Callable[[], Mapping[str, float]]  # gives figures by title


def interleaved(
    trials: Mapping[str, Trial], *, rounds: int
) -> tuple[dict[str, list[float]], list[str]]:
    """Each round's figure by title, and what failed."""
    results, failures = {name: [] for name in trials}, []
    for number in range(rounds):
        for name in list(results)[:: -1 if number % 2 else 1]:
            try:
                figures = trials[name]()
            except (Unavailable, WrongResult) as error:
                failures.append(f"{name}: {error}")
                show_progress(f"FAILED {failures[-1]}")
                del results[name]
                continue
            results[name].append(figures)
            for title, value in figures.items():
                show_progress(f"round {number + 1}, {title}: {figure(value)}")
    by_title = {title: [it[title] for it in each] for each in results.values() for title in each[0]}
    return by_title, failures
