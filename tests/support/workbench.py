"""The builder's page in a browser, on a file of the test's own."""

import itertools
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support.api import shared_site
from tests.support.browser import served
from tests.support.process import wait_for

_DRAFT = "document.querySelector('pipo-workbench').open.draft"


@contextmanager
def builder_engine(tmp_path_factory, **env):
    """Its workspace is the site's folder, and it finds no coding agent unless `PATH` is given."""
    with shared_site(tmp_path_factory) as site:
        site.configure(auth="open", workspace=str(site.folder))
        with served(site, **{"PATH": str(tmp_path_factory.mktemp("path"))} | env) as engine:
            yield engine


def written(engine, source, name=None):
    """A new file in a folder of its own in the workspace."""
    workspace = Path(engine.site.folder)
    names = [name] if name else (f"file-{nth}" for nth in itertools.count())
    folder = next(workspace / each for each in names if not (workspace / each).exists())
    folder.mkdir()
    file = folder / f"{folder.name}.pipo"
    file.write_bytes(source.encode() if isinstance(source, str) else source)
    return file


class Workbench:
    """Opened by `file`, `pipeline` or `new`, or else the one that the page shows."""

    def __init__(self, ui, **address):
        self.ui, self.page = ui, ui.page
        if address:
            ui.open(f"/build?{urlencode(address)}")
        expect(self.page.locator("pipo-workbench")).to_be_visible()

    def at_once(self, statements):
        """Runs JavaScript in which `draft` is the Draft, and waits for nothing."""
        self.page.evaluate(f"() => {{ const draft = {_DRAFT}; {statements}; }}")

    def draft(self, expression):
        """Evaluates JavaScript in which `draft` is the Draft, once it has settled."""
        settled = f"const draft = {_DRAFT}; await draft.settled()"
        return self.page.evaluate(f"async () => {{ {settled}; return {expression}; }}")

    @property
    def source(self):
        return self.draft("draft.source")

    @property
    def value(self):
        return self.draft("draft.value")

    def block(self, id):
        return self.page.get_by_role("button", name=f"Block {id}", exact=True)

    def panel(self, name):
        """Blocks, Settings, Problems, Dry run or YAML. It is opened if it is not in view."""
        panel = self.page.locator(f"section.panel[aria-label='{name}']")
        expect(panel).to_be_attached()
        if not panel.is_visible():
            self.page.get_by_role("group", name="Panels").get_by_role("button", name=name).click()
        return panel

    def setting(self, name):
        return self.panel("Settings").get_by_label(name, exact=True)

    @property
    def text(self):
        return self.panel("YAML").get_by_role("textbox")

    def save(self):
        self.ui.button("Save").click()
        self.expect_state("Saved")

    def expect_state(self, state):
        expect(self.page.locator("pipo-workbench .standing")).to_have_text(state)

    def note(self, text):
        return self.page.locator("pipo-workbench > .notes > div").filter(has_text=text)


class Held:
    """Keeps a page's requests to one of the builder's routes from the engine, until told."""

    def __init__(self, page, route):
        self.page, self.waiting, self._is_holding = page, [], True
        page.route(f"**/api/builder/{route}", self._take)

    def _take(self, route):
        if self._is_holding:
            self.waiting.append(route)
        else:
            route.continue_()

    def arrived(self):
        wait_for(lambda: self.page.evaluate("true") and self.waiting)
        return self.waiting

    def release_one(self):
        self.arrived().pop(0).continue_()

    def release(self):
        self._is_holding = False
        while self.waiting:
            self.release_one()
