"""The proposals that wait for a human, in every pipeline, read from the journals. It blocks."""

from collections.abc import Mapping
from contextlib import closing
from typing import Final

from pipo_engine.operations.views import HeldProposals
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.history.offline import answer_offline
from pipo_runner.history.view import History
from pipo_runner.home import Home
from pipo_runner.operations.arguments import Proposals

__all__ = ["held_proposals"]

_OPEN_STATES: Final = ("validated", "verified")


def held_proposals(home: Home, environ: Mapping[str, str]) -> HeldProposals:
    held: list[Value] = []
    unread = []
    for name in home.pipeline_names():
        try:
            held += _held_by(name, home, environ)
        except PipoError:
            unread.append(name)
    return {"proposals": sorted(held, key=lambda each: each["created_at"]), "unread": unread}


def _held_by(name: str, home: Home, environ: Mapping[str, str]) -> list[Value]:
    # Most have none, and then their secrets need not be read for masking. Those that a later
    # version has overtaken are older than any that is held.
    with closing(History(home.journal_of(name), mask=str)) as history:
        newest = [history.proposals(Proposals(state=state, limit=1)) for state in _OPEN_STATES]
    pages = [
        answer_offline(home, name, "proposals", {"state": proposal["state"]}, environ)
        for proposal in _held_in(newest)
    ]
    return _held_in(pages)


def _held_in(pages: list[Value]) -> list[Value]:
    return [each for page in pages for each in page["proposals"] if each["held_for_approval"]]
