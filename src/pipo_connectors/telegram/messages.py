"""The parts of Telegram's Message that become a packet's data."""

from typing import Annotated, NamedTuple

import msgspec

from pipo_lang.values import Value, iso_time

__all__ = ["Attached", "Message"]

# An animation comes as a document too, so it is looked for first.
_KINDS = ("animation", "document", "photo", "audio", "voice", "video")
_USUAL_ENDINGS = {"photo": ".jpg", "voice": ".ogg", "video": ".mp4", "animation": ".mp4"}


class Chat(msgspec.Struct):
    id: int
    type: str


class User(msgspec.Struct):
    id: int
    first_name: str = ""
    last_name: str = ""
    username: str | None = None

    def as_data(self) -> Value:
        name = f"{self.first_name} {self.last_name}".strip()
        return {"id": self.id, "username": self.username, "name": name}


class File(msgspec.Struct):
    file_id: str
    file_unique_id: str
    file_name: str | None = None
    mime_type: str | None = None
    file_size: int | None = None
    width: int = 0
    height: int = 0


class Attached(NamedTuple):
    kind: str
    file: File

    @property
    def name(self) -> str:
        return self.file.file_name or self.kind + _USUAL_ENDINGS.get(self.kind, "")

    def as_data(self, path: str | None) -> Value:
        return {
            "kind": self.kind,
            "file_id": self.file.file_id,
            "name": self.name,
            "mime_type": "image/jpeg" if self.kind == "photo" else self.file.mime_type,
            "size": self.file.file_size,
            "path": path,
        }


class Message(msgspec.Struct):
    message_id: int
    date: Annotated[int, msgspec.Meta(ge=0, lt=2**37)]
    chat: Chat
    sender: User | None = msgspec.field(default=None, name="from")  # a channel's post has none
    text: str = ""
    caption: str = ""
    photo: list[File] = []
    animation: File | None = None
    document: File | None = None
    audio: File | None = None
    voice: File | None = None
    video: File | None = None

    @property
    def attached(self) -> Attached | None:
        largest = max(self.photo, key=lambda size: size.width * size.height, default=None)
        files = ((kind, largest if kind == "photo" else getattr(self, kind)) for kind in _KINDS)
        return next((Attached(kind, file) for kind, file in files if file), None)

    def as_data(self, file: Value) -> Value:
        return {
            "message_id": self.message_id,
            "date": iso_time(self.date * 1000),
            "chat_id": self.chat.id,
            "chat_type": self.chat.type,
            "from": self.sender and self.sender.as_data(),
            "text": self.text or self.caption,
            "file": file,
        }
