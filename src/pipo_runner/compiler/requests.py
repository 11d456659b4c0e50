"""What a compiler's process is asked, and how it answers.

A request is pickled. An answer is a line of JSON, since the process has parsed a stranger's files.
"""

import pickle
import sys

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, read_stored_json
from pipo_runner.compiler.disks import Disk
from pipo_runner.home import Home

__all__ = ["COMMAND", "Request", "answer_from"]

# -P: a module in the working folder must not shadow one of Pipo's.
COMMAND = (sys.executable, "-P", "-m", "pipo_runner.compiler")


@attrs.frozen
class Request:
    path: str
    home: Home
    source: str | None = None
    confined_to: Disk | None = None
    to_run: bool = True  # the answer has the `plan`; otherwise it has the `name` and `effects`
    with_home: bool = False  # the answer also has the home's `config` and `bots`
    patience_s: int = 60

    def encoded(self) -> bytes:
        return pickle.dumps(self)


def answer_from(line: bytes) -> Value:
    """Raises the `PipoError` that it holds."""
    answer = read_stored_json(line)
    if error := answer.get("error"):
        raise PipoError(error["code"], error["message"], hint=error["hint"])
    return answer
