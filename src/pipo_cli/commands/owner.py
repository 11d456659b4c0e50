"""`pipo owner` and `pipo owner reset`. Both work on the home's files, with or without an engine."""

import os
import re
import sys
import time

import click
from click.core import ParameterSource

from pipo_cli.invocation import Invocation, common_options
from pipo_engine.access.account import Account
from pipo_engine.access.files import OwnerFiles
from pipo_engine.access.key import rotate_key
from pipo_engine.access.passwords import LONGEST, SHORTEST, hash_password
from pipo_engine.access.records import USERNAME
from pipo_lang.errors import PipoError
from pipo_runner.home import Home

__all__ = ["owner"]


@click.group(invoke_without_command=True)
@common_options
def owner(invocation: Invocation) -> None:
    """Show who owns this home's engine, or reset the owner's password.

    \b
    Examples:
      pipo owner
      pipo owner reset --username ada
    """
    context = click.get_current_context()
    if not context.invoked_subcommand:
        _show(invocation)
    elif ParameterSource.COMMANDLINE in map(context.get_parameter_source, ("home", "as_json")):
        # Were it ignored, `pipo owner --home X reset` would reset the owner of another home.
        hint = "write `pipo owner reset --home <dir>`"
        raise PipoError("usage", "options go after `reset`", hint=hint)


@owner.command("reset", context_settings={"allow_extra_args": True})
@click.option("--username", metavar="NAME", help="Needed for a first owner. Renames another.")
@click.option("--password-stdin", is_flag=True, help="Read the password from stdin.")
@click.option("--rotate-key", "rotates_key", is_flag=True, help="Replace engine.key as well.")
@common_options
def reset(
    invocation: Invocation, username: str | None, password_stdin: bool, rotates_key: bool
) -> None:
    """Create the owner or set a new password, and end every session.

    This needs neither an engine nor the old password.

    \b
    Examples:
      pipo owner reset --username ada
      pipo owner reset --password-stdin --rotate-key < password.txt
    """
    if click.get_current_context().args:  # click would print them, and one may be the password
        hint = "name the owner with --username; the password is typed, or sent to stdin"
        raise PipoError("usage", "`pipo owner reset` takes no arguments", hint=hint)
    if username is not None and not re.fullmatch(USERNAME, username):
        hint = "use a letter or digit, then up to 63 of those, dots, dashes or underscores"
        raise PipoError("bad_request", "--username is not a valid name", hint=hint)
    _require_own(invocation.home)
    account = Account(OwnerFiles(invocation.home))
    name = account.name_after_reset(username)
    password = _read_password() if password_stdin else _ask_password(name)
    done = account.reset(name, hash_password(password), _now_ms())
    if rotates_key:
        rotate_key(invocation.home)
    for path in done.set_aside:
        invocation.announce("warning", f"a damaged file was moved to {path}", err=True)
    if invocation.as_json:
        outcome = {"created": done.created, "sessions_ended": done.sessions_ended}
        answer = {"ok": True, "owner": name, **outcome, "key_rotated": rotates_key}
        invocation.print_json(answer, indent=False)
        return
    ended = f"{name} has a new password; sessions ended: {done.sessions_ended}"
    invocation.announce("ok", f"created the owner {name}" if done.created else ended)
    if rotates_key:
        invocation.announce("ok", "replaced engine.key; the old key no longer works")


def _show(invocation: Invocation) -> None:
    from pipo_runner.config.loading import load_config

    settings, files = load_config(invocation.home).engine, OwnerFiles(invocation.home)
    found, logins = files.owner.read(), files.read_logins()
    facts = {
        "mode": settings.auth,
        "owner": found and found.username,
        "email": found and found.email,
        "password_changed_at": found and found.password_changed_at,
        "sessions": len(logins.live(found, _now_ms())) if found else 0,
        "mail": settings.mail is not None,
        "public_url": settings.public_url,
        "file": files.owner.path,
    }
    if invocation.as_json:
        invocation.print_json({"ok": True, **facts})
        return
    for key, value in (facts | {"mail": settings.mail and settings.mail.host}).items():
        label = key.removesuffix("_at").replace("_", " ")
        invocation.say(f"{label:<18}{'-' if value is None else value}")
    if not found and settings.auth == "owner":
        invocation.hint("create the owner with `pipo owner reset --username <name>`")


def _require_own(home: Home) -> None:
    """An engine that runs as another user could not read the new files, and would admit nobody."""
    if os.path.exists(home.run) and os.stat(home.run).st_uid != os.geteuid():
        message = f"{home.path} is used by another user"
        raise PipoError("config", message, hint="run this as that user, without sudo")


def _read_password() -> str:
    from pipo_runner.secrets.providers.decoding import read_saved

    return _checked(read_saved(sys.stdin.buffer, origin="stdin") if sys.stdin else "")


def _ask_password(name: str) -> str:
    if not (sys.stdin and sys.stdin.isatty()):
        hint = "send it to stdin, and pass --password-stdin"
        raise PipoError("usage", "there is no terminal to ask for the password on", hint=hint)
    password = _checked(click.prompt(f"New password for {name}", hide_input=True, err=True))
    if click.prompt("Again", hide_input=True, err=True) != password:
        raise PipoError("bad_request", "the two passwords differ", hint="run the command again")
    return password


def _checked(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        message = f"a password has {SHORTEST} to {LONGEST:,} characters"
        raise PipoError("bad_request", message, hint="choose another; nothing was changed")
    if "\n" in password:
        message = "stdin has more than one line, which no login form could send"
        raise PipoError("bad_request", message, hint="send the password alone")
    return password


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
