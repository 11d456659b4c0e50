"""Print what a pipeline can reach, grouped by kind."""

from collections.abc import Sequence

from pipo_cli.invocation import Invocation
from pipo_cli.visible import visible
from pipo_lang.values import Value

__all__ = ["show_effects"]


def show_effects(invocation: Invocation, effects: Sequence[Value]) -> None:
    width = max((len(effect["place"]) for effect in effects), default=0)
    for kind in dict.fromkeys(effect["kind"] for effect in effects):
        invocation.say(kind.replace("_", " "))
        for effect in (each for each in effects if each["kind"] == kind):
            hold, colour = ("enforced", None) if effect["enforced"] else ("declared", "yellow")
            line = f"  {effect['place']:{width}}  {hold}  {visible(effect['target'])}"
            invocation.say(line, colour=colour)
