"""What a status says about the money that agent nodes have spent."""

import os
import time

from pipo_cli.invocation import Invocation
from pipo_cli.reporting import show_error
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.config import Config
from pipo_runner.live.budget.report import home_spending, in_dollars, with_spending

__all__ = ["Spending"]


class Spending:
    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self._config = _config_of(invocation)
        self._now = time.time_ns() // 1_000_000
        self.of_home = home_spending(invocation.home, self._config, self._now)

    def added_to(self, status: Value) -> Value:
        """For one that came from the journal. A runner adds its own."""
        return with_spending(status, self._invocation.home, self._config, self._now)

    def show(self) -> None:
        cap, spent, pipelines = (self.of_home[key] for key in ("per_day", "spent_usd", "pipelines"))
        if cap is None and not spent:
            return
        total = in_dollars(spent) + ("" if cap is None else f" of {in_dollars(cap)}")
        each = ", ".join(f"{name} {in_dollars(usd)}" for name, usd in pipelines.items())
        self._invocation.say()
        self._invocation.say(f"agents of all pipelines today: {total}" + (each and f" ({each})"))


def _config_of(invocation: Invocation) -> Config:
    """A mistake in the file must not hide the pipelines."""
    if not os.path.exists(invocation.home.config_file):
        return Config()
    from pipo_runner.config.loading import load_config

    try:
        return load_config(invocation.home)
    except PipoError as error:
        show_error(invocation, "warning", "the home's cap and time zone are unknown: ", error)
        return Config()
