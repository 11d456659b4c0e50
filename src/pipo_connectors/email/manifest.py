"""The settings of the `email` tap and output."""

import functools
from collections.abc import Iterator
from typing import Annotated

import attrs

from pipo_connectors.email.addresses import addresses_in, compile_addresses
from pipo_connectors.manifest import Grant, OutputManifest, TapManifest
from pipo_connectors.outputs import Write
from pipo_connectors.setting_types import Text
from pipo_connectors.telegram.markup import compile_message
from pipo_lang.expressions.closures import Compiled
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import PATH, Limits
from pipo_lang.templates import compile_fields
from pipo_lang.templates.rendering import Compiler
from pipo_lang.values import Value

__all__ = ["EMAIL_OUTPUT", "EMAIL_TAP", "EmailSettings", "entries_of"]

OneOrMore = Text | Annotated[list[Text], Limits(minItems=1)]


@attrs.frozen(kw_only=True)
class EmailSettings:
    """Send a mail for each packet, through the home's mail server. A crash may repeat it."""

    to: Annotated[OneOrMore, "The recipients. Packet data can stand for one in each entry."]
    subject: Annotated[str, "The subject line."]
    text: Annotated[str | None, "The plain body. Default: the data, unless there is `html`."] = None
    html: Annotated[str | None, "The HTML body. Packet data inside it is escaped."] = None
    reply_to: Annotated[OneOrMore | None, "Where answers go. Default: to the sender."] = None
    attach: Annotated[OneOrMore | None, "The paths of files to attach.", PATH] = None


def entries_of(setting: Value) -> list[Value]:
    return setting if isinstance(setting, list) else [] if setting is None else [setting]


def _problems(settings: EmailSettings) -> Iterator[Problem]:
    for key, written in (("to", settings.to), ("reply_to", settings.reply_to)):
        if not all("${" in entry or addresses_in(entry) for entry in entries_of(written)):
            yield Problem(
                code="P002",
                message=f"{key} holds something that is not a mail address",
                hint="write name@example.com or Name <name@example.com>",
                path=(key,),
            )


def _grants(settings: EmailSettings) -> list[Grant]:
    return [
        *(Grant("mail", recipient) for recipient in entries_of(settings.to)),
        *(Grant("read", path) for path in entries_of(settings.attach)),
    ]


def _compile(block: dict[str, Value], parse: Parse) -> Compiled:
    compilers: dict[str, Compiler] = {
        "to": compile_addresses,
        "reply_to": compile_addresses,
        "html": functools.partial(compile_message, mode="HTML"),
    }
    return compile_fields(block, parse, compilers)


def _prepare(settings: dict[str, Value], data: Value, unit_id: str) -> Write:
    return Write(unit_id, "email", settings.get("text", settings.get("html", data)))


EMAIL_TAP = TapManifest(
    settings=EmailSettings,
    starter={"to": "you@example.invalid", "subject": "From ${meta.pipeline}"},
    problems=_problems,
    grants=_grants,
    compile=_compile,
    implementation="pipo_connectors.email.steps:EmailTap",
)
EMAIL_OUTPUT = OutputManifest(
    settings=EmailSettings,
    starter={"to": "you@example.invalid", "subject": "From ${meta.pipeline}"},
    problems=_problems,
    grants=_grants,
    compile=_compile,
    prepare=_prepare,
    blocks=False,
    implementation="pipo_connectors.email.steps:EmailOutput",
)
