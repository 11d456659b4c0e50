"""The name, the place and the text of a home's systemd unit. It needs systemd 245 or newer."""

import hashlib
import os
import pwd
import re
import sys
from collections.abc import Mapping

from pipo_cli.engine.starting import USUAL_PORT
from pipo_cli.service.environment import environment_file_of
from pipo_cli.service.marker import Service, marker_of
from pipo_lang.errors import PipoError
from pipo_runner.home import Home

__all__ = ["service_for", "unit_text"]

_UNIT = """\
# `pipo service install` writes this file anew. Make your own changes with `systemctl edit`.
[Unit]
Description=Pipo engine
{network}RequiresMountsFor={home}
# Without this marker, commands start an engine of their own.
AssertPathExists={marker}
# However often it crashes, it is started again.
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=:{command}
{user}WorkingDirectory=-~
Environment={search_path}
EnvironmentFile=-{environment_file}
# `pipo engine stop` exits with 0, and a bad config.yaml with 2. Neither is a crash.
Restart=on-failure
RestartPreventExitStatus=2
RestartForceExitStatus=SIGHUP SIGPIPE
RestartSec=2
# The engine drains its own runners. Detached ones, and all after a crash, must go on.
KillMode=process
TimeoutStopSec={stop_timeout_s}
# A runner that is killed for its memory is started again by the engine.
OOMPolicy=continue
LimitNOFILE=65536
SyslogIdentifier=pipod

[Install]
WantedBy={target}
"""
# A user's systemd cannot wait for this target, which only the system's has.
_NETWORK = "Wants=network-online.target\nAfter=network-online.target\n"


def service_for(
    home: Home, environ: Mapping[str, str], *, is_system: bool, listen: int | None = None
) -> Service:
    folders = filter(os.path.isabs, environ.get("PATH", os.defpath).split(os.pathsep))
    return Service(
        home=home.path,
        unit_file=os.path.join(_folder(environ, is_system=is_system), _name(home)),
        is_system=is_system,
        search_path=os.pathsep.join(dict.fromkeys(folders)) or os.defpath,
        listen=listen,
    )


def unit_text(service: Service, *, stop_timeout_s: int) -> str:
    """Raises `PipoError` for a path that systemd cannot be told."""
    home = Home(service.home)
    if re.search(r"""["'\\]""", sys.executable):
        message = f"systemd runs no program with a quote or backslash in its path: {sys.executable}"
        raise PipoError("config", message, hint="install Pipo in another folder")
    # The usual port gives way to one in config.yaml, also to one that is written there later.
    port = f"--usual-port={USUAL_PORT}" if service.listen is None else f"--listen={service.listen}"
    pipod = [sys.executable, "-P", "-m", "pipo_cli.daemon"]
    return _UNIT.format(
        network=_NETWORK if service.is_system else "",
        home=_word(home.path),
        marker=_text(marker_of(home)),
        command=" ".join(map(_word, [*pipod, f"--home={home.path}", "--idle=never", port])),
        # A system unit has no $HOME unless it names a user.
        user=f"User={os.geteuid()}\n" if service.is_system else "",
        search_path=_word(f"PATH={service.search_path}"),
        environment_file=_text(re.sub(r"[][*?{}\\]", r"\\\g<0>", environment_file_of(home))),
        stop_timeout_s=stop_timeout_s,
        target="multi-user.target" if service.is_system else "default.target",
    )


def _folder(environ: Mapping[str, str], *, is_system: bool) -> str:
    if os.path.isabs(first := environ.get("SYSTEMD_UNIT_PATH", "").split(os.pathsep)[0]):
        return first
    if is_system:
        return "/etc/systemd/system"
    config = environ.get("XDG_CONFIG_HOME", "")
    config = config if os.path.isabs(config) else os.path.expanduser("~/.config")
    return os.path.join(config, "systemd", "user")


def _name(home: Home) -> str:
    # Not by $HOME, which would let two homes claim the plain name.
    own = [user.pw_dir for user in pwd.getpwall() if user.pw_uid == os.geteuid()]
    if own and home == Home.at(os.path.join(own[0], ".pipo")):
        return "pipo.service"
    words = re.findall(r"[a-z0-9]+", os.path.basename(home.path).lower()[:40])
    digest = hashlib.sha256(os.fsencode(home.path)).hexdigest()[:8]
    return "-".join(["pipo", *(word for word in words if word != "pipo"), digest]) + ".service"


def _text(text: str) -> str:
    """For a setting that takes the rest of its line as it is, but for specifiers."""
    if not text.isprintable():
        message = f"a unit cannot hold the path {text!r}"
        raise PipoError("config", message, hint="use a folder with only printable characters")
    return text.replace("%", "%%")


def _word(text: str) -> str:
    """A `$` needs nothing: only ExecStart would expand it, and the `:` there turns that off."""
    if re.fullmatch(r"[\w/=:.-]+", text, re.ASCII):
        return text
    return '"' + _text(re.sub(r'["\\]', r"\\\g<0>", text)) + '"'
