"""Turn a pipeline's secret references into values, and keep those from child processes.

A provider is imported when a reference names it. No error ever holds a value.
"""

from collections.abc import Callable, Iterable, Mapping

from pipo_lang.errors import PipoError
from pipo_runner.secrets.providers.variables import op_credentials, read_variable, without_secrets

__all__ = ["resolve_secrets", "without_secrets"]


def resolve_secrets(
    references: Mapping[str, str],
    environ: Mapping[str, str],
    *,
    folder: str = ".",
    others: Iterable[str] = (),
) -> dict[str, str]:
    """Give each name's value, or raise `PipoError` for the first that cannot be read.

    Blocks, for a bounded time. A relative `file:` path starts at `folder`. A program
    that this runs is not shown the variables behind the `others` either.
    """
    readers: dict[str, Callable[[str], str]] = {}
    secrets = {}
    for name, reference in references.items():
        provider, _, address = reference.partition(":")
        try:
            if provider not in readers:
                readers[provider] = _reader(
                    provider, environ, folder, [*references.values(), *others]
                )
            secrets[name] = readers[provider](address)
        except PipoError as error:
            message = f"the secret '{name}' cannot be read: {error.message}"
            raise PipoError(error.code, message, hint=error.hint) from None
    return secrets


def _reader(
    provider: str, environ: Mapping[str, str], folder: str, references: Iterable[str]
) -> Callable[[str], str]:
    match provider:
        case "env":
            return lambda variable: read_variable(variable, environ)
        case "file":
            from pipo_runner.secrets.providers.files import read_file

            return lambda path: read_file(path, folder=folder)
        case "keyring":
            from pipo_runner.secrets.providers.system_keyring import Entry

            return lambda address: Entry.at(address).read()
        case "op":
            from pipo_runner.secrets.providers.one_password import reader_for

            read = reader_for(without_secrets(environ, references) | op_credentials(environ))
            return lambda address: read(f"op:{address}")
    # Not quoted: what is not a reference may be the secret itself.
    raise PipoError(
        "config",
        "it is not a reference",
        hint="write env:NAME, file:/path, keyring:service/name or op://vault/item/field",
    )
