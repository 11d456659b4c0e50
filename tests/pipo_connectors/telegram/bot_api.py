"""A stand-in for Telegram's Bot API that keeps to its documented behaviour."""

import json
from contextlib import asynccontextmanager
from email import message_from_bytes
from email.policy import HTTP

import httpx
import trio

from pipo_runner.config.loading import load_bots
from pipo_runner.home import Home
from tests.support.web import Reply, serving

TOKEN = "4242:AAE-secret_part-of-the-token"
ADA = 1001


def refusal(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return Reply(status, body | ({"parameters": parameters} if parameters else {}))


def _ok(result):
    return Reply(200, {"ok": True, "result": result})


class BotApi:
    def __init__(self):
        self.next_id = 700
        self.unconfirmed = []
        self.files = {}
        self.sent = []  # (method, fields); an upload's value is (name, content)
        self.polls = []
        self.refusals = {}  # by method: the replies that its next calls get
        self._arrived = trio.Event()

    def post(self, text=None, *, chat=ADA, sender=ADA, kind="message", **more):
        message = {"message_id": self.next_id, "date": 1_767_225_600, **more}
        message["chat"] = {"id": chat, "type": "private" if chat > 0 else "group"}
        if sender:
            message["from"] = {"id": sender, "first_name": "Ada", "last_name": "L", "is_bot": False}
        if text is not None:
            message["text"] = text
        self.unconfirmed.append({"update_id": self.next_id, kind: message})
        self.next_id += 1
        self._arrived.set()
        self._arrived = trio.Event()

    def file(self, content, **more):
        id = f"f{len(self.files)}"
        self.files[id] = content
        return {"file_id": id, "file_unique_id": f"U{id}", "file_size": len(content), **more}

    async def answer(self, path, content_type, body):
        token, _, method = path.removeprefix("/file").removeprefix("/bot").partition("/")
        if token != TOKEN:
            return refusal(401, "Unauthorized")
        if self.refusals.get(method):
            return self.refusals[method].pop(0)
        if path.startswith("/file/"):
            return Reply(200, self.files[method.removeprefix("documents/")])
        fields = _fields(content_type, body)
        if method == "getUpdates":
            return _ok(await self._updates(fields))
        if method == "getFile":
            return _ok({**fields, "file_path": f"documents/{fields['file_id']}"})
        self.sent.append((method, fields))
        return _ok({"message_id": len(self.sent), "chat": {"id": int(fields["chat_id"])}})

    async def _updates(self, fields):
        self.polls.append(fields)
        offset = fields.get("offset", 0)
        self.unconfirmed = [each for each in self.unconfirmed if each["update_id"] >= offset]
        if not self.unconfirmed:
            with trio.move_on_after(fields["timeout"]):
                await self._arrived.wait()
        return self.unconfirmed[:100]

    def transport(self):
        """In place of a socket, for a virtual clock."""

        async def handle(request):
            kind = request.headers.get("content-type")
            reply = await self.answer(request.url.path, kind, request.content)
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            return httpx.Response(reply.status, stream=httpx.ByteStream(body))

        return httpx.MockTransport(handle)

    @asynccontextmanager
    async def served(self):
        def handle(request):
            return self.answer(request.target, request.headers.get("content-type"), request.body)

        async with serving(handle) as server:
            yield server.url


def _fields(content_type, body):
    if content_type == "application/json":
        return json.loads(body)
    form = message_from_bytes(f"content-type: {content_type}\r\n\r\n".encode() + body, policy=HTTP)
    fields = {}
    for part in form.iter_parts():
        content, name = part.get_payload(decode=True), part.get_filename()
        key = part.get_param("name", header="content-disposition")
        fields[key] = (name, content) if name else content.decode()
    return fields


def set_up_bots(workspace, api="http://bots.test", **more):
    """Write bots.json, and give it as a runner takes it."""
    bot = {"token": TOKEN, "allow": [ADA], "api": api}
    bots = {name: bot | own for name, own in ({"main": {}} | more).items()}
    workspace.home.mkdir(exist_ok=True)
    (workspace.home / "bots.json").write_text(json.dumps({"telegram": {"bots": bots}}))
    return load_bots(Home.at(str(workspace.home)))
