"""The dashboard's pages, and how each is known to be usable."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import attrs

from benchmarks.harness.browser import Browser, fresh_tab
from benchmarks.harness.failures import WrongResult
from benchmarks.operating.runner import Runner

__all__ = ["View", "opened", "views_of"]

# The page times itself, since the driver looks only now and then.
_WATCH = """
(text => new MutationObserver((_, observer) => {
  const main = document.querySelector("main");
  if (main?.textContent.includes(text) && !main.querySelector(".loading")) {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => { window.usableAt = performance.now() }));
  }
}).observe(document, { childList: true, characterData: true, subtree: true }))(%r)
"""


@attrs.frozen
class View:
    title: str
    address: str
    shows: str  # text that it has only once the engine has answered
    is_watched: bool = False  # people leave it open
    stage: str = "graph"


def views_of(runner: Runner, *, dead: int) -> list[View]:
    [packet] = runner.ask("packets", state="delivered", limit=1)["packets"]
    id, one = packet["packet_id"], "/p/intake"
    return [
        View("Pipelines", "/", "intake", is_watched=True),
        View("Overview", one, "shape", is_watched=True),
        View("Overview as a city", one, "shape", is_watched=True, stage="city"),
        View("Packets", f"{one}/packets", "Ada 123", is_watched=True),
        View("A search", f"{one}/packets?search=ada+123", "Ada 123"),
        View("Inspector", f"{one}/packets/{id}", "Ada 123"),
        View("Dead letters", f"{one}/dlq", f"{dead:,} dead letters with 1 cause"),
        View("Logs", f"{one}/logs", "version 3 is in force"),
        View("Versions", f"{one}/versions", "data.age > 100"),
        View("Agent feed", f"{one}/feed", "v3"),
        View("Builder", "/build?pipeline=intake", "shape"),
        View("Tasks", "/top", "intake", is_watched=True),
        View("Agents", "/agents", "No agent is connected"),
        View("Bots", "/bots", "BotFather"),
        View("Settings", "/settings", str(runner.place.home)),
    ]


@contextmanager
def opened(browser: Browser, port: int, view: View) -> Iterator[float]:
    """Gives the seconds until it was drawn, with nothing left loading."""
    with fresh_tab(browser, stage=view.stage) as page:
        page.add_init_script(_WATCH % view.shows)
        page.goto(f"http://127.0.0.1:{port}/ui/#{view.address}")
        deadline = time.monotonic() + 30
        while not (ms := page.evaluate("window.usableAt")):
            if time.monotonic() > deadline:
                raise WrongResult(f"it never showed {view.shows!r}")
            time.sleep(0.25)
        yield ms / 1000
