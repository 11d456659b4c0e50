"""The routes under /api/auth, and the cookies that they set."""

from collections.abc import Awaitable, Callable
from typing import Any

from quart import Response

from pipo_engine.access.admission import Admission, Admitted
from pipo_engine.access.cookies import DEVICE, SESSION, cookie_header
from pipo_engine.access.guard import Guard
from pipo_engine.access.mailing import Mailer, mailbox_in
from pipo_engine.access.setup_code import SetupCode
from pipo_engine.engine import Engine
from pipo_engine.operations import owner as shapes
from pipo_engine.web.exchange import json_response, request_arguments, request_headers
from pipo_engine.web.routes import Credential, Route
from pipo_lang.errors import PipoError
from pipo_runner.operations.arguments import Nothing

__all__ = ["routes"]

_IF_KNOWN = "if that is the owner, and mail is set up, a link is on its way"
_TEST_MAIL = "This engine can send you mail, so a forgotten password can be reset by a link.\n"


def routes(engine: Engine) -> list[Route]:
    views = _Views(engine)

    def post(
        path: str,
        answer: Callable[[Any], Awaitable[Response]],
        arguments: type,
        result: type,
        credential: Credential = "none",
        status: int = 200,
    ) -> Route:
        async def view() -> Response:
            if engine.part(Guard).is_open:
                hint = "set engine.auth to owner in config.yaml, and restart the engine"
                raise PipoError("invalid_state", "this engine has no login", hint=hint)
            response = await answer(await request_arguments(arguments))
            response.status_code = status
            return response

        return Route(
            method="POST",
            path=f"/api/auth/{path}",
            view=view,
            summary=answer.__doc__ or "",
            credential=credential,
            arguments=arguments,
            result=result,
            status=status,
            while_starting=True,
        )

    return [
        Route(
            method="GET",
            path="/api/auth",
            view=views.state,
            summary="Say whether there is an owner, and who is asking.",
            credential="none",
            result=shapes.AuthState,
            while_starting=True,
        ),
        post("setup", views.set_up, shapes.Setup, shapes.LoggedIn, status=201),
        post("login", views.log_in, shapes.Login, shapes.LoggedIn),
        post("logout", views.log_out, Nothing, shapes.LoggedOut),
        post("logout-all", views.log_out_all, Nothing, shapes.LoggedOut, "owner"),
        post("password", views.password, shapes.ChangePassword, shapes.PasswordChanged, "owner"),
        post("email", views.set_email, shapes.SetEmail, shapes.EmailSet, "owner"),
        post("test-mail", views.try_mail, Nothing, shapes.MailSent, "owner"),
        post("forgot", views.forgot, shapes.Forgot, shapes.Accepted, status=202),
        post("reset", views.reset, shapes.ResetPassword, shapes.LoggedIn),
    ]


class _Views:
    """The docstring of a POST's view is its summary in the OpenAPI document."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._guard = engine.part(Guard)
        self._admission = engine.part(Admission)
        self._is_secure = (self._guard.sites.public_origin or "").startswith("https:")

    async def state(self) -> Response:
        guard = self._guard
        caller = await guard.known_caller(request_headers())
        owner = None if guard.is_open else guard.files.owner.read()
        state: shapes.AuthState = {
            "mode": self._engine.config.engine.auth,
            "owner": owner is not None,
            "user": caller.name if caller and caller.via else None,
            "via": caller.via if caller else None,
            "email": owner.email if owner and caller else None,
            "mail": not guard.is_open and await self._engine.part(Mailer).is_usable(),
        }
        if state["via"] == "key" and (code := self._engine.part(SetupCode).current()):
            state["setup_code"] = code
        return json_response(state)

    async def set_up(self, given: shapes.Setup) -> Response:
        """Create the owner with the setup code, and log in."""
        admitted = await self._admission.set_up(
            request_headers(),
            code=given.code,
            username=given.username,
            password=given.password,
            email=mailbox_in(given.email) if given.email else None,
        )
        return self._welcome(admitted, {"user": admitted.username})

    async def log_in(self, given: shapes.Login) -> Response:
        """Begin a session."""
        admitted = await self._admission.log_in(
            request_headers(), username=given.username, password=given.password
        )
        return self._welcome(admitted, {"user": admitted.username})

    async def log_out(self, _: Nothing) -> Response:
        """End the session of this request's cookie."""
        by_cookie = {"cookie": request_headers().get("cookie", "")}
        if (caller := await self._guard.known_caller(by_cookie)) and caller.session:
            await self._engine.threads.run(self._guard.account.log_out, caller.session)
        return self._farewell()

    async def log_out_all(self, _: Nothing) -> Response:
        """End every session."""
        await self._engine.threads.run(self._guard.account.log_out_all)
        self._engine.log.info("every session was ended")
        return self._farewell()

    async def password(self, given: shapes.ChangePassword) -> Response:
        """Change the password, which ends every other session."""
        admitted = await self._admission.change_password(
            request_headers(), current=given.current, password=given.password
        )
        return self._welcome(admitted, {"changed": True})

    async def set_email(self, given: shapes.SetEmail) -> Response:
        """Set or clear the address for reset links."""
        email = mailbox_in(given.email) if given.email else None
        await self._engine.threads.run(self._guard.account.set_email, email)
        self._engine.log.info("the owner's address was changed")
        return json_response({"email": email})

    async def try_mail(self, _: Nothing) -> Response:
        """Send the owner a mail."""
        if not (email := self._guard.account.owner().email):
            hint = "set one with POST /api/auth/email"
            raise PipoError("invalid_state", "the owner has no mail address", hint=hint)
        await self._engine.part(Mailer).send(email, "A test from Pipo", _TEST_MAIL)
        return json_response({"sent": True})

    async def forgot(self, given: shapes.Forgot) -> Response:
        """Ask for a reset link by mail. The answer is the same for any login."""
        self._admission.ask_for_reset(request_headers(), login=given.login)
        return json_response({"accepted": True, "hint": _IF_KNOWN})

    async def reset(self, given: shapes.ResetPassword) -> Response:
        """Set a new password with a reset link's token, and log in."""
        admitted = await self._admission.reset(
            request_headers(), token=given.token, password=given.password
        )
        return self._welcome(admitted, {"user": admitted.username})

    def _welcome(
        self, admitted: Admitted, body: shapes.LoggedIn | shapes.PasswordChanged
    ) -> Response:
        cookies = {SESSION: admitted.session, DEVICE: admitted.device}
        return self._with_cookies(json_response(body), **cookies)

    def _farewell(self) -> Response:
        return self._with_cookies(json_response({"logged_out": True}), **{SESSION: None})

    def _with_cookies(self, response: Response, **cookies: str | None) -> Response:
        for name, token in cookies.items():
            header = cookie_header(name, token, is_secure=self._is_secure)
            response.headers.add("Set-Cookie", header)
        return response
