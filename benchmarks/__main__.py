"""Run the chosen suites, print each one's figures, and end with one table of all targets.

Progress goes to stderr and the Markdown to stdout. The exit status is 1 if
Pipo could not run or anyone's result was wrong. A missed target or an absent
peer is a finding, not a failure.
"""

import os
import signal
import sys
import tempfile

from benchmarks.agents.suite import run_agents
from benchmarks.authoring.suite import run_authoring
from benchmarks.connectors.suite import run_connectors
from benchmarks.dashboard.suite import run_dashboard
from benchmarks.editing.suite import run_editing
from benchmarks.engine.suite import run_engine
from benchmarks.features.suite import run_features
from benchmarks.harness.failures import Unavailable
from benchmarks.harness.machine import describe_machine
from benchmarks.harness.options import Options, parse_options
from benchmarks.harness.report import Findings, render_summary, show_progress
from benchmarks.intake.contenders import CONTENDERS
from benchmarks.intake.scenarios import SCENARIOS
from benchmarks.intake.suite import run_intake
from benchmarks.interfaces.suite import run_interfaces
from benchmarks.journal.suite import run_journal
from benchmarks.scaling.suite import run_scaling
from benchmarks.shaping.suite import run_shaping
from benchmarks.steps.suite import run_steps
from benchmarks.systems.suite import run_systems

SUITES = {
    "intake": run_intake,
    "scaling": run_scaling,
    "journal": run_journal,
    "features": run_features,
    "steps": run_steps,
    "shaping": run_shaping,
    "connectors": run_connectors,
    "systems": run_systems,
    "engine": run_engine,
    "dashboard": run_dashboard,
    "agents": run_agents,
    "interfaces": run_interfaces,
    "authoring": run_authoring,
    "editing": run_editing,
}


def main() -> int:
    options = parse_options(
        sys.argv[1:],
        suites=list(SUITES),
        contenders=[each.name for each in CONTENDERS],
        scenarios=[each.name for each in SCENARIOS],
    )
    if sys.platform != "linux":
        sys.exit("The benchmark needs Linux: it reads memory from /proc.")
    os.environ["PIPO_NO_ENGINE"] = "1"  # a command must not leave one behind
    # Servers run in sessions of their own, so only unwinding stops them.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        options.data.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=options.data) as folder:
            machine = describe_machine(folder)
    except OSError as error:
        sys.exit(f"Cannot use {options.data}: {error.strerror}. Choose a folder with --data.")
    try:
        findings = {name: _run(name, options) for name in SUITES if name in options.suites}
    except KeyboardInterrupt:
        return 130
    print(render_summary(findings, machine=machine))
    return 1 if any(each.failures for each in findings.values()) else 0


def _run(suite: str, options: Options) -> Findings:
    """One that cannot run must not cost the others their figures."""
    try:
        findings = SUITES[suite](options)
    except Unavailable as error:
        show_progress(failure := f"The {suite} suite cannot run: {error}")
        return Findings(figures="", targets=[], skipped=[], failures=[failure])
    print(findings.figures, end="\n\n", flush=True)
    return findings


if __name__ == "__main__":
    sys.exit(main())
