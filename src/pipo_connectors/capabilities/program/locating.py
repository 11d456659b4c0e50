"""Find a program, if its step may run it. Everything here blocks."""

import os
import shutil
from collections.abc import Collection

import attrs

from pipo_connectors.failures import StepError

__all__ = ["Locator"]


@attrs.frozen(kw_only=True)
class Locator:
    base: str  # the pipeline's folder
    commands: Collection[str]  # granted in full
    beginnings: Collection[str]  # granted with whatever packets add
    search_path: str  # the runner's own, or a packet could choose the program through `env`

    def program(self, command: str) -> str:
        if command not in self.commands and not any(_extends(b, command) for b in self.beginnings):
            raise StepError(
                "breach",
                f"this step may not run {command!r}",
                hint="packet data can only complete the name that 'command' begins, in its folder",
            )
        if "/" not in command:
            if found := shutil.which(command, path=self.search_path):
                return os.path.abspath(found)
            hint = "install it, or give its path, such as ./tool for one beside the pipeline file"
            if len(command.split()) > 1:
                hint = "there is no shell: name only the program, and list its arguments in 'args'"
            raise StepError("io", f"the program {command!r} is not on PATH", hint=hint)
        path = self.absolute(command)
        if not os.path.isfile(path):
            hint = "a path in 'command' starts at the pipeline file's folder, not at 'cwd'"
            raise StepError("io", f"the program {path} does not exist", hint=hint)
        if not os.access(path, os.X_OK):
            raise StepError("io", f"{path} is not executable", hint="allow it with chmod +x")
        return path

    def folder(self, cwd: str | None) -> str:
        if not os.path.isdir(path := self.absolute(cwd or "")):
            hint = "create it; 'cwd' starts at the pipeline file's folder"
            raise StepError("io", f"the working folder {path} does not exist", hint=hint)
        return path

    def absolute(self, *parts: str) -> str:
        return os.path.normpath(os.path.join(self.base, *parts))


def _extends(beginning: str, command: str) -> bool:
    if not beginning:
        return True
    if not command.startswith(beginning):
        return False
    if "/" not in beginning:
        return "/" not in command
    return ".." not in command[beginning.rindex("/") :].split("/")
