"""Examine a proposal in a short-lived process, so that it takes no time from the runner's loop."""

import subprocess
import sys

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.values import read_stored_json, write_json
from pipo_runner.home import Home
from pipo_runner.proposals.findings import Findings, Question

__all__ = ["examine_in_child"]

_TIMEOUT_S = 60


def examine_in_child(question: Question, home: Home) -> Findings:
    """Blocks."""
    try:
        child = subprocess.run(
            # -P: a module in the working folder must not shadow one of Pipo's.
            [sys.executable, "-P", "-m", __package__, home.path],
            input=write_json(attrs.asdict(question)).encode(),
            stdout=subprocess.PIPE,
            process_group=0,
            timeout=_TIMEOUT_S,
            check=True,
        )
    except (subprocess.SubprocessError, OSError):
        message = "the proposal could not be examined, and is not stored"
        raise PipoError("unavailable", message, hint="try a smaller change") from None
    return Findings(**read_stored_json(child.stdout))
