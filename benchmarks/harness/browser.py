"""Open the dashboard in Chromium. A page that complains is a wrong result."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

from playwright.sync_api import Browser, Error, Page, sync_playwright

from benchmarks.harness.failures import WrongResult
from benchmarks.harness.programs import CHROMIUM, require

__all__ = ["Browser", "Page", "chromium", "fresh_tab"]

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-first-run"]


@contextmanager
def chromium() -> Iterator[Browser]:
    require(CHROMIUM)
    with sync_playwright() as playwright:
        program = shutil.which(CHROMIUM.name)
        with closing(playwright.chromium.launch(executable_path=program, args=_FLAGS)) as browser:
            yield browser


@contextmanager
def fresh_tab(
    browser: Browser, *, stage: str = "graph", headers: Mapping[str, str] | None = None
) -> Iterator[Page]:
    """Its cache is empty, and it draws pipelines as a graph or as a city."""
    viewport = {"width": 1280, "height": 860}
    with closing(browser.new_context(viewport=viewport, extra_http_headers=headers)) as context:
        page, complaints = context.new_page(), []
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        for where in ("overview", "builder"):
            page.add_init_script(f"localStorage['pipo:stage:{where}'] = {json.dumps(stage)!r}")
        try:
            yield page
            page.evaluate("0")  # collects what it has said meanwhile
        except Error as error:
            raise WrongResult(error.message) from None
        if complaints:
            raise WrongResult(f"the page complained: {complaints[0]}")
