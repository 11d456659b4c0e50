"""Turn `url` into libpq's options, so that the file alone says where, as whom and how safely."""

import ipaddress
import re

import attrs
import certifi
import psycopg
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from pipo_connectors.capabilities.server import Server
from pipo_connectors.postgres.manifest import SCHEMES, URL_FORM, Access
from pipo_lang.errors import PipoError

__all__ = ["Address", "address_of"]

_NO_FILE = "/dev/null/none"
_USUAL = {
    "application_name": "pipo",
    "connect_timeout": "10",
    "keepalives_idle": "60",
    # Not ~/.pgpass, a Kerberos ticket or the files in ~/.postgresql.
    "passfile": _NO_FILE,
    "gssencmode": "disable",
    "require_auth": "!gss,!sspi",
    "sslcert": _NO_FILE,
    "sslcrl": _NO_FILE,
}
# libpq has no built-in value for these, and refuses an empty one.
_IMPLIED = {
    b"sslcertmode": b"allow",
    b"min_protocol_version": b"3.0",
    b"max_protocol_version": b"latest",
}
_FILES = ("passfile", "sslcert", "sslkey", "sslrootcert", "sslcrl", "sslcrldir")


@attrs.frozen
class Address:
    conninfo: str = attrs.field(repr=False)
    place: str  # for messages


def address_of(settings: Access, server: Server) -> Address:
    """Raises `PipoError`, which never quotes the URL."""
    given = _options_in(server.fixed(settings.url).strip())
    if settings.password is not None:
        given["password"] = server.fixed(settings.password)
    for name in ("password", "sslpassword"):
        if given.get(name):
            server.hide(f"postgres {name}", given[name])
    for name in given.keys() & _FILES:
        if given[name] != "system":
            given[name] = server.path(given[name].replace("${", "$${"))
    hosts = (given.get("hostaddr") or given["host"]).split(",")
    given.setdefault("sslmode", "prefer" if all(map(_is_local, hosts)) else "verify-full")
    is_verified = given["sslmode"].startswith("verify")
    given.setdefault("sslrootcert", certifi.where() if is_verified else _NO_FILE)
    options = _without_variables() | _USUAL | given | {"client_encoding": "UTF8"}
    place = f"{given.get('host') or given['hostaddr']}:{given.get('port') or 5432}"
    return Address(make_conninfo("", **options), place)


def _options_in(url: str) -> dict[str, str]:
    hint = f"write {URL_FORM}, and put the password in with.password or percent-encode it"
    unreadable = PipoError("config", "with.url is not a PostgreSQL address", hint=hint)
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, ValueError):
        raise unreadable from None
    # A bare @ or / in a password would make the rest of it a host, a port or a database.
    is_misread = "@" in given.get("host", "") + given.get("dbname", "")
    if is_misread or not url.startswith(SCHEMES) or re.search(r"[^0-9,]", given.get("port", "")):
        raise unreadable
    if "service" in given or "" in (given.get("hostaddr") or given.get("host", "")).split(","):
        hint = f"write {URL_FORM}, or add ?host=<folder> for a Unix socket"
        raise PipoError("config", "with.url must name its host itself", hint=hint)
    return given


def _without_variables() -> dict[str, str]:
    """The built-in default of each option that PGPASSWORD, PGSSLMODE or the like has set."""
    return {
        option.keyword.decode(): (option.compiled or _IMPLIED.get(option.keyword, b"")).decode()
        for option in pq.Conninfo.get_defaults()
        if option.val != option.compiled and option.keyword != b"service"
    }


def _is_local(host: str) -> bool:
    try:
        return host == "localhost" or host[0] == "/" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
