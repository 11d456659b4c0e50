"""The folder in which Pipo keeps its state."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

import attrs

from pipo_connectors.capabilities.folder import make_folders
from pipo_lang.errors import PipoError
from pipo_lang.wording import listed, quoted

__all__ = ["AGENT_MARK", "ENGINE", "Home", "is_pipeline_name", "require_free_name"]

AGENT_MARK = ".pipo-agent"  # in each folder that an agent wrote
ENGINE = "engine"  # its socket, entry and log go by this name, so no pipeline can

_NAME = re.compile(r"[a-z0-9][a-z0-9-]*")


def require_free_name(pipeline: str) -> None:
    if pipeline == ENGINE:
        message = f"the name {quoted(ENGINE)} is the engine's own"
        raise PipoError("invalid_pipeline", message, hint="give the pipeline another name")


def is_pipeline_name(name: str) -> bool:
    return name != ENGINE and len(name) < 256 and bool(_NAME.fullmatch(name))


@attrs.frozen
class Home:
    path: str

    @classmethod
    def at(cls, path: str | None) -> Self:
        return cls(os.path.realpath(os.path.expanduser(path or "~/.pipo")))

    @property
    def pipelines(self) -> str:
        return os.path.join(self.path, "pipelines")

    @property
    def cache(self) -> str:
        return os.path.join(self.path, "cache")

    @property
    def run(self) -> str:
        return os.path.join(self.path, "run")

    @property
    def config_file(self) -> str:
        return os.path.join(self.path, "config.yaml")

    @property
    def bots_file(self) -> str:
        return os.path.join(self.path, "bots.json")

    def socket_of(self, pipeline: str) -> str:
        return os.path.join(self.run, f"{pipeline}.sock")

    def inlet_of(self, pipeline: str) -> str:
        """The socket on which it takes the HTTP requests that the gateway relays."""
        return os.path.join(self.run, f"{pipeline}.http")

    def log_of(self, pipeline: str) -> str:
        return os.path.join(self.path, "logs", f"{pipeline}.log")

    def entry_of(self, pipeline: str) -> str:
        return os.path.join(self.run, f"{pipeline}.json")

    def folder_of(self, pipeline: str) -> str:
        return os.path.join(self.pipelines, pipeline)

    def journal_of(self, pipeline: str) -> str:
        return os.path.join(self.folder_of(pipeline), "journal.db")

    def downloads_of(self, pipeline: str) -> str:
        return os.path.join(self.folder_of(pipeline), "files")

    def pipeline_names(self) -> list[str]:
        """Every pipeline that has a journal here, running or not."""
        try:
            names = os.listdir(self.pipelines)
        except FileNotFoundError:
            return []
        return sorted(filter(self.has_pipeline, names))

    def has_pipeline(self, name: str) -> bool:
        return is_pipeline_name(name) and os.path.isfile(self.journal_of(name))

    def require_pipeline(self, name: str) -> None:
        """Raise `not_found` unless it is listed, which also keeps a name from being a path."""
        if self.has_pipeline(name):
            return
        import difflib

        names = self.pipeline_names()
        stem = os.path.basename(name.rstrip(os.sep)).removesuffix(".pipo").lower()
        if close := difflib.get_close_matches(stem, names, n=1):
            hint = f"did you mean {quoted(close[0])}?"
        elif names:
            hint = f"use {listed(names)}"
        else:
            hint = "start it with `pipo start <file>`, or pass the --home that it ran in"
        raise PipoError("not_found", f"{self.path} has no pipeline {quoted(name)}", hint=hint)

    def make_run_folder(self) -> None:
        """Whoever can reach a socket in it controls that pipeline, so only the owner may."""
        make_folders(self.run, mode=0o700)
        os.chmod(self.run, 0o700)

    @contextmanager
    def claim(self, pipeline: str) -> Iterator[None]:
        """Be this pipeline's only runner. The system frees the claim if the process dies."""
        require_free_name(pipeline)
        folder = self.folder_of(pipeline)
        with ExitStack() as held:
            try:
                make_folders(folder, mode=0o700)
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise PipoError(
                    "conflict",
                    f"{pipeline} is already running",
                    hint="stop that runner first, or give this one another name or --home",
                ) from None
            except OSError as error:
                raise PipoError(
                    "config",
                    f"cannot use {folder}: {error.strerror}",
                    hint="pass --home with a folder that you can write to",
                ) from None
            yield
