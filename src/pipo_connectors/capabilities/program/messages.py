"""What a program is asked, and how it ended."""

import signal
from collections.abc import Mapping, Sequence

import attrs

__all__ = ["Exit", "Finished", "Invocation"]


@attrs.frozen(kw_only=True)
class Invocation:
    command: str  # a name on the runner's PATH, or a path from the pipeline's folder
    args: Sequence[str] = ()
    cwd: str | None = None  # from the pipeline's folder, which is the default
    env: Mapping[str, str] = attrs.Factory(dict)  # added to the runner's, less its secrets


@attrs.frozen
class Exit:
    code: int  # negative for a signal

    def __str__(self) -> str:
        if self.code >= 0:
            return f"exited with code {self.code}"
        return f"was ended by signal {-self.code} ({signal.strsignal(-self.code)})"


@attrs.frozen(kw_only=True)
class Finished:
    exit: Exit
    stdout: bytes
    stderr: bytes  # its end
    duration_ms: int
    # The end of stderr, or of stdout if that is blank. Secrets are masked before it is cut.
    last_words: str
