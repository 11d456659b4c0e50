"""The one operation about the owner, and what the routes under /api/auth take and give.

Those routes are no operations: they depend on the request's cookies and address.
"""

from typing import Annotated, Literal, NotRequired, TypedDict

import attrs

from pipo_engine.access.passwords import LONGEST, SHORTEST
from pipo_engine.access.records import USERNAME
from pipo_lang.model.fields import Limits
from pipo_runner.operations.arguments import Nothing
from pipo_runner.operations.table import Operation

_TYPED = Limits(maxLength=LONGEST)
NewPassword = Annotated[
    str,
    f"A new password of {SHORTEST} to {LONGEST:,} characters.",
    Limits(minLength=SHORTEST, maxLength=LONGEST),
]
Email = Annotated[str | None, "The address for reset links, or null for none.", _TYPED]


@attrs.frozen(kw_only=True, repr=False)
class Setup:
    code: Annotated[str, "The setup code from the engine's log.", _TYPED]
    username: Annotated[
        str,
        "A name: a letter or digit, then up to 63 of those, dots, dashes or underscores.",
        Limits(pattern=f"^{USERNAME}$"),
    ]
    password: NewPassword
    email: Email = None


@attrs.frozen(kw_only=True, repr=False)
class Login:
    username: Annotated[str, "The owner's name, in any case.", _TYPED]
    password: Annotated[str, "The owner's password.", _TYPED]


@attrs.frozen(kw_only=True, repr=False)
class ChangePassword:
    current: Annotated[str, "The password so far.", _TYPED]
    password: NewPassword


@attrs.frozen(kw_only=True)
class SetEmail:
    email: Email = None


@attrs.frozen(kw_only=True)
class Forgot:
    login: Annotated[str, "The owner's name or address.", _TYPED]


@attrs.frozen(kw_only=True, repr=False)
class ResetPassword:
    token: Annotated[str, "The last part of the link in the mail.", _TYPED]
    password: NewPassword


class OwnerSetup(TypedDict):
    setup_code: str | None


class AuthState(TypedDict):
    mode: Literal["owner", "open"]
    owner: bool
    user: str | None
    via: Literal["session", "key"] | None
    email: str | None
    mail: bool
    setup_code: NotRequired[str]


class LoggedIn(TypedDict):
    user: str


class LoggedOut(TypedDict):
    logged_out: bool


class PasswordChanged(TypedDict):
    changed: bool


class EmailSet(TypedDict):
    email: str | None


class MailSent(TypedDict):
    sent: bool


class Accepted(TypedDict):
    accepted: bool
    hint: str


OPERATIONS: tuple[Operation, ...] = (
    Operation(
        "owner_setup", "Give the setup code, while there is no owner.", Nothing, OwnerSetup, "read"
    ),
)
