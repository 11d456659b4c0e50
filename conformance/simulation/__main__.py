"""Run a range of seeds, or repeat one run and print all that happened in it."""

import argparse
import faulthandler
import sys

from conformance.simulation.scenarios import Scenario
from conformance.simulation.seeds import Failed, runs_of

_LONGEST_RUN_S = 120


def soak(seeds):
    runs = crashes = failures = 0
    for seed in seeds:
        try:
            faulthandler.dump_traceback_later(_LONGEST_RUN_S, exit=True)
            for history in runs_of(seed):
                faulthandler.dump_traceback_later(_LONGEST_RUN_S, exit=True)
                runs, crashes = runs + 1, crashes + history.crashes
        except Failed as failure:
            failures += 1
            print(failure, flush=True)
    print(f"{len(seeds):,} seeds, {runs:,} runs, {crashes:,} crashes, {failures:,} failed")
    return failures


def repeat(seed, crash_at):
    scenario = Scenario(seed)
    print(scenario.pipeline.sources["a"], scenario.bounds, sep="\n")
    try:
        print(*runs_of(seed, crash_at=crash_at))
    except Failed as failure:
        print(failure.history, failure, sep="\n")
        return 1
    return 0


def seed_range(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end or int(first) + 1))


parser = argparse.ArgumentParser(prog="python -m conformance.simulation", description=__doc__)
parser.add_argument("seeds", type=seed_range, help="one seed, or first:end")
parser.add_argument("--crash-at", type=int, help="repeat the run that a failure names")
asked = parser.parse_args()
failed = soak(asked.seeds) if asked.crash_at is None else repeat(asked.seeds.start, asked.crash_at)
sys.exit(bool(failed))
