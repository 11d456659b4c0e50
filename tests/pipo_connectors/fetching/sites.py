"""The web as `poll` and `crawl` meet it, on the virtual clock."""

import json
from contextlib import asynccontextmanager

import httpx
import trio

from tests.support.virtual import running
from tests.support.workspace import to_file

HOME = "http://site.test"


def html(*links, text=""):
    return httpx.Response(200, html=text + "".join(f'<a href="{link}"></a>' for link in links))


def moved(location):
    return httpx.Response(302, headers={"location": location})


class Sites:
    """`pages` is by URL, or by target at HOME. Each is a response, JSON, or a function for one."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.pages = {}
        self.requests = []
        self.times = []

    async def __call__(self, request):
        self.requests.append(request)
        self.times.append(round(trio.current_time(), 1))
        url = str(request.url.copy_with(userinfo=b"")).removeprefix(HOME)
        page = self.pages.get(url, self.pages.get(url.partition("?")[0], httpx.Response(404)))
        page = page(request) if callable(page) else page
        if not isinstance(page, httpx.Response):
            page = httpx.Response(200, json=page)
        is_read = hasattr(page, "_content")
        stream = httpx.ByteStream(page.content) if is_read else page.stream
        return httpx.Response(page.status_code, headers=page.headers, stream=stream)

    def poll(self, keys=None, **settings):
        return self._define("poll", {"url": HOME + "/", "every": "1m", **settings}, keys)

    def crawl(self, keys=None, **settings):
        return self._define("crawl", {"start": HOME, "every": "1h", **settings}, keys)

    def _define(self, via, settings, keys):
        written = {name: value for name, value in settings.items() if value is not None}
        input = {"via": via, "with": written}
        self.workspace.define(input=input, output=to_file(), concurrency=1, **keys or {})

    @asynccontextmanager
    async def running(self, **setting):
        async with running(self.workspace, self, **setting) as live:
            await trio.sleep(0.01)
            yield live

    async def run(self, seconds=10, **setting):
        async with self.running(**setting):
            await trio.sleep(seconds)

    @property
    def asked(self):
        return [str(request.url).removeprefix(HOME) for request in self.requests]

    @property
    def sent(self):
        if not (self.workspace.folder / "out.txt").exists():
            return []
        return [json.loads(line)["data"] for line in self.workspace.text().split("\n") if line]

    @property
    def sources(self):
        return [unit["source"] for unit in self.workspace.units()]

    @property
    def failures(self):
        events = self.workspace.events(None)
        return [detail["error"] for type, _, detail in events if type == "pipeline.input_failed"]
