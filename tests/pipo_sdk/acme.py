"""Someone else's package, with a connector of each role."""

from typing import Annotated

import attrs

import pipo_sdk as sdk


@attrs.frozen(kw_only=True)
class Settings:
    """Made by Acme."""

    word: Annotated[str, "What to say."] = "hi"


def problems(settings):
    if settings.word == "rude":
        yield sdk.Problem(code="ACME1", message="that is rude", hint="be kind", path=("word",))
    if settings.word == "boom":
        raise ValueError("it went off")


class Ticks:
    def __init__(self, settings, block, *, intake):
        self.word, self.intake = settings.word, intake

    async def run(self):
        from pipo_sdk.capabilities import Record

        await self.intake.feed([Record(self.word, "acme")])


class Bell:
    def __init__(self, settings):
        pass

    async def call(self, settings, data, key, meta):
        return None


class Ledger:
    def __init__(self, settings, fields, *, folder):
        self.folder = folder

    def write(self, writes, announce):
        self.folder.replace("ledger.txt", writes[-1].record.encode())
        return [sdk.Written(None) for _ in writes]

    def close(self):
        pass


TICKS = sdk.Manifest(
    settings=Settings,
    problems=problems,
    starter={"word": "tick"},
    implementation=f"{__name__}:Ticks",
)
BELL = sdk.TapManifest(settings=Settings, implementation=f"{__name__}:Bell")
SHOUT = sdk.TransformManifest(settings=Settings, apply=lambda settings, data: data.upper())
LEDGER = sdk.OutputManifest(
    settings=Settings,
    grants=lambda settings: [sdk.Grant("write", "ledger.txt")],
    prepare=lambda settings, data, id: sdk.Write(id, "ledger", data),
    implementation=f"{__name__}:Ledger",
)
