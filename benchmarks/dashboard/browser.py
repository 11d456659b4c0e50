"""Open the dashboard's pages in Chromium, and see that they show what they should."""

import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import attrs
from playwright.sync_api import Browser, Error, sync_playwright

from benchmarks.harness.failures import WrongResult
from benchmarks.harness.programs import CHROMIUM

__all__ = ["View", "chromium", "opened"]

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-first-run"]

# The page times itself, since the driver looks only now and then.
_WATCH = """
(text => new MutationObserver(() => {
  const main = document.querySelector("main");
  if (main?.textContent.includes(text) && !main.querySelector(".loading")) {
    requestAnimationFrame(() => setTimeout(() => { window.usableAt ??= performance.now() }));
  }
}).observe(document, { childList: true, characterData: true, subtree: true }))(%r)
"""


@attrs.frozen
class View:
    title: str
    address: str
    shows: str  # text that can only have come from the engine


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        program = shutil.which(CHROMIUM.name)
        with closing(playwright.chromium.launch(executable_path=program, args=_FLAGS)) as browser:
            yield browser


@contextmanager
def opened(browser: Browser, port: int, view: View) -> Iterator[float]:
    """With an empty cache. Gives the seconds until it was drawn, with nothing left loading."""
    with closing(browser.new_context(viewport={"width": 1280, "height": 860})) as context:
        page, complaints = context.new_page(), []
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.add_init_script(_WATCH % view.shows)
        try:
            page.goto(f"http://127.0.0.1:{port}/ui/#{view.address}")
            deadline = time.monotonic() + 30
            while not (ms := page.evaluate("window.usableAt")):
                if time.monotonic() > deadline:
                    raise WrongResult(f"{view.title} never showed {view.shows!r}")
                time.sleep(0.25)
            yield ms / 1000
            page.evaluate("0")  # collects what it has said meanwhile
        except Error as error:
            raise WrongResult(f"{view.title}: {error.message}") from None
        if complaints:
            raise WrongResult(f"{view.title} complained: {complaints[0]}")
