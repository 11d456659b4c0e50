"""Run git on a scratch repository, within a deadline, with no hooks and with no questions."""

import os
import resource
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from pipo_cli.scaffolding.git_urls import GitUrl
from pipo_cli.visible import visible
from pipo_lang.errors import PipoError

__all__ = ["Git"]

_MOST_BYTES = 100 << 20  # of the download, and of anything that git prints
# Of git's own variables, those that say how to reach a server. Others could name a repository.
_KEPT = ("GIT_ASKPASS", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM")
_KEPT_FAMILIES = ("GIT_SSH", "GIT_SSL_", "GIT_EXEC_PATH")
_SETTINGS = (
    ("core.hooksPath", os.devnull),
    ("fetch.unpackLimit", "1"),  # one pack file, so that its size can be limited
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
)
_GIVE_LOGIN = r'!f() { printf "username=%s\npassword=%s\n" "$PIPO_GIT_USER" "$PIPO_GIT_WORD"; }; f'


class Git:
    def __init__(self, url: GitUrl, repository: Path, *, seconds: float) -> None:
        self._url = url
        self._repository = repository
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    def run(self, *arguments: str, given: bytes = b"") -> bytes:
        """Gives what it prints, or raises `PipoError`."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            try:
                process = subprocess.Popen(
                    ["git", *arguments],
                    cwd=self._repository,
                    env=self._environment(),
                    stdin=subprocess.PIPE,
                    stdout=out,
                    stderr=errors,
                    start_new_session=True,  # with no terminal, ssh cannot ask anything either
                    preexec_fn=_limit_files,
                )
            except FileNotFoundError:
                hint = "install git, or download the template and name its folder"
                raise PipoError("not_found", "git is not installed", hint=hint) from None
            with process:
                self._finish(process, given)
            if process.returncode:
                errors.seek(0)
                raise self._failure(errors.read(10_000).decode(errors="replace"))
            out.seek(0)
            return out.read()

    def _finish(self, process: subprocess.Popen[bytes], given: bytes) -> None:
        try:
            process.communicate(given, timeout=self._deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            message = f"{self._url} was not fetched within {self._seconds:g}s"
            hint = "try again, or clone it yourself and name the folder"
            raise PipoError("timeout", message, hint=hint) from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def _environment(self) -> dict[str, str]:
        url, settings = self._url, list(_SETTINGS)
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name in _KEPT or name.startswith(_KEPT_FAMILIES)
        }
        if url.login:
            # Not in the URL, which `ps` shows. The empty helper drops those that would store it.
            settings += [
                ("credential.helper", ""),
                (f"credential.{url.origin}.helper", _GIVE_LOGIN),
            ]
            environment["PIPO_GIT_USER"], environment["PIPO_GIT_WORD"] = url.login
        for number, (key, value) in enumerate(settings):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment | {
            "GIT_ALLOW_PROTOCOL": f"https:ssh:{url.transport}",
            "GIT_CONFIG_COUNT": str(len(settings)),
            "GIT_DIR": str(self._repository),
            "GIT_TERMINAL_PROMPT": "0",
        }

    def _failure(self, said: str) -> PipoError:
        for secret in sorted(filter(None, self._url.login or ()), key=len, reverse=True):
            said = said.replace(secret, "***")
        lines = [line.removeprefix("fatal: ") for line in said.splitlines() if line.strip()]
        return PipoError(
            "unavailable",
            f"cannot fetch {self._url}: {visible('; '.join(lines[:3]))[:400] or 'git failed'}",
            hint="see that `git ls-remote` reaches it with no prompt, and that its last commit "
            f"is under {_MOST_BYTES >> 20} MiB",
        )


def _limit_files() -> None:
    with suppress(ValueError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_FSIZE, (_MOST_BYTES, _MOST_BYTES))
