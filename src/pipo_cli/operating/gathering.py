"""Gather the statuses of pipelines with no engine, whether their runners are up, gone or silent."""

import os
import time

from pipo_cli.invocation import Invocation
from pipo_cli.reporting import show_error
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.config import Config
from pipo_runner.control.client import NoAnswer, ask_journal, ask_runner
from pipo_runner.control.registry import read_entry
from pipo_runner.home import Home
from pipo_runner.live.budget.report import home_spending, with_spending
from pipo_runner.supervised.wishes import Wish, read_wish

__all__ = ["gather_statuses"]


def gather_statuses(invocation: Invocation, name: str | None) -> dict[str, Value]:
    home, config, now = invocation.home, _config_of(invocation), time.time_ns() // 1_000_000
    if name is None:
        statuses = [_status_or_fault(home, each, config, now) for each in home.pipeline_names()]
    else:
        statuses = [_status_of(home, name, config, now)]
    return {"pipelines": statuses, "agent_budget": home_spending(home, config, now)}


def _status_of(home: Home, name: str, config: Config, now: int) -> Value:
    home.require_pipeline(name)
    try:
        return ask_runner(home, name, "status")
    except NoAnswer:
        stored = ask_journal(home, name, "status", None, environ=os.environ)
    status = with_spending(stored, home, config, now)
    if not (entry := read_entry(home, name)):
        if read_wish(home, name, Wish()).is_wanted:
            return status | {"note": "the next engine starts it again"}
        return status
    if entry.is_alive:
        state, note = "unreachable", f"process {entry.pid} does not answer"
    else:
        state, note = "stale", f"its runner died; start {entry.file} again"
    return status | {"state": state, "status": state, "note": note}


def _status_or_fault(home: Home, name: str, config: Config, now: int) -> Value:
    """One damaged journal must not hide the other pipelines."""
    try:
        return _status_of(home, name, config, now)
    except PipoError as error:
        return {
            "pipeline": name,
            "state": "unreadable",
            "status": "unreadable",
            "note": error.message,
        }


def _config_of(invocation: Invocation) -> Config:
    """A mistake in the file must not hide the pipelines."""
    if not os.path.exists(invocation.home.config_file):
        return Config()
    from pipo_runner.config.loading import load_config

    try:
        return load_config(invocation.home)
    except PipoError as error:
        if error.message not in str(invocation.engine.trouble):  # or it was shown just now
            show_error(invocation, "warning", "the home's cap and time zone are unknown: ", error)
        return Config()
