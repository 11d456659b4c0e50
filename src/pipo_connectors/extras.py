"""A connector's driver is an extra of Pipo's package, which may not be installed."""

import importlib.util

import attrs

from pipo_lang.errors import PipoError

__all__ = ["Extra"]


@attrs.frozen
class Extra:
    name: str  # as pip takes it, in brackets
    module: str  # a top-level module that it installs
    package: str = "pipo-pipelines"

    def require(self) -> None:
        """Raises `PipoError` if it is missing. Imports nothing."""
        if not importlib.util.find_spec(self.module):
            raise PipoError(
                "config",
                f"the {self.name} connector's driver ({self.module}) is not installed",
                hint=f"in Pipo's environment, run: pip install '{self.package}[{self.name}]'",
            )
