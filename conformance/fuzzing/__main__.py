"""Give drawn input to the loader, expressions, the HTTP listeners and the control sockets."""

import argparse
import faulthandler
import random
import resource
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

from conformance.fuzzing.campaign import run_campaign
from conformance.fuzzing.targets import control, expressions, gateway, listener, loader

TARGETS = {
    "loader": loader,
    "expressions": expressions,
    "listener": listener,
    "gateway": gateway,
    "control": control,
}
MOST_MEMORY = 1 << 30  # of this process, and of each that it starts

parser = argparse.ArgumentParser(prog="python -m conformance.fuzzing", description=__doc__)
parser.add_argument("--only", choices=TARGETS, action="append", help="a target (all, in turn)")
parser.add_argument("--minutes", type=float, default=2, help="for each target (2); 0: one round")
parser.add_argument("--cases", type=int, default=1000, help="in a round (1000)")
parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the first round")
asked = parser.parse_args()

faulthandler.enable()  # native code may crash where it runs out of memory
resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
has_failed = False
for name in asked.only or TARGETS:
    root = Path(tempfile.mkdtemp(prefix=f"pipo-fuzz-{name}-"))
    try:
        outcomes = run_campaign(
            TARGETS[name], root, first_seed=asked.seed, cases=asked.cases, minutes=asked.minutes
        )
    except Exception:  # noqa: BLE001 - the other targets still get their turn
        has_failed = True
        print(f"{traceback.format_exc()}{name}: failed; what it left is in {root}", flush=True)
    else:
        shutil.rmtree(root)
        tally = ", ".join(f"{outcome} {count:,}" for outcome, count in outcomes.most_common())
        print(f"{name}: passed {outcomes.total():,} cases: {tally}", flush=True)
sys.exit(has_failed)
