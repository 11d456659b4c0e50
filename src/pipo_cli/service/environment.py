"""The variables that systemd gives a home's engine, and the file in which a person adds some."""

import os
import re

from pipo_cli.service.marker import Service
from pipo_lang.errors import PipoError
from pipo_runner.home import Home

__all__ = ["BLANK_FILE", "environment_file_of", "environment_of", "read_assignments"]

BLANK_FILE = """\
# Variables for Pipo's service, such as those behind env: secrets. One NAME='value' a line, with
# no `export`. They are read when systemd starts the service, and not by `pipo engine restart`.
"""

# The syntax of EnvironmentFile= in systemd.exec(5), which is neither dotenv's nor a shell's.
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_LINE = re.compile(
    rf"""\s*(?:[#;][^\n]* | (?P<name>[^=\n]*) (?:=[ \t]*
        (?P<quoted>(?:(?:{_QUOTED})[ \t]*)*) (?P<bare>(?:\\.|[^\\\n])*?) [ \t]*(?=\n|\Z))?)""",
    re.VERBOSE | re.DOTALL,
)


def environment_file_of(home: Home) -> str:
    return os.path.join(home.path, "service.env")


def environment_of(service: Service) -> dict[str, str]:
    """Raises `PipoError` if the file is there and cannot be read."""
    usual = {name: os.environ[name] for name in ("HOME", "USER", "LOGNAME") if name in os.environ}
    written = read_assignments(Home(service.home))
    valid = {name: value for name, value in written.items() if name.isidentifier()}
    return usual | {"PATH": service.search_path} | valid


def read_assignments(home: Home) -> dict[str, str]:
    """Also those that systemd drops for their name, such as `export A`."""
    path = environment_file_of(home)
    try:
        with open(path, encoding="utf-8") as file:
            text = file.read()
    except FileNotFoundError:
        return {}
    except OSError as error:
        message = f"{path} cannot be read: {error.strerror}"
        raise PipoError("config", message, hint="check its permissions") from None
    except UnicodeDecodeError:
        raise PipoError("config", f"{path} is not UTF-8", hint="save it as UTF-8") from None
    lines = (line for line in _LINE.finditer(text) if line["bare"] is not None)
    return {line["name"].rstrip(): _value(line["quoted"], line["bare"]) for line in lines}


def _value(quoted: str, bare: str) -> str:
    pieces = [
        piece[1:-1] if piece[0] == "'" else re.sub(r'\\(?:\n|(["\\`$]))', r"\1", piece[1:-1])
        for piece in re.findall(_QUOTED, quoted, re.DOTALL)
    ]
    return "".join(pieces) + re.sub(r"\\(?:\n|(.))", r"\1", bare)
