"""The builder's routes, as its page calls them."""

from contextlib import asynccontextmanager

from tests.support.api import owned, refusal

DRAFT = """\
pipo: 1
name: shop
input:
  via: push
nodes:
  # Why it is here.
  shape:
    from: input
    transform: map
    with:
      data: {total: "${data.n * 2}"}
output:
  from: shape
  to: stdout
"""


class Page:
    def __init__(self, engine, client):
        self.engine, self.client = engine, client

    async def send(self, route, /, **args):
        """A route that begins with ? is a GET."""
        args = {key: str(value) if key == "file" else value for key, value in args.items()}
        if route.startswith("?"):
            return await self.client.get(f"/api/builder/{route[1:]}", params=args)
        return await self.client.post(f"/api/builder/{route}", json=args)

    async def ask(self, route, /, **args):
        response = await self.send(route, **args)
        assert response.status_code == 200, response.text
        return response.json()

    async def refused(self, route, /, **args):
        return refusal(await self.send(route, **args))


@asynccontextmanager
async def page_at(site, workspace=None, **environ):
    site.configure(workspace=str(workspace or site.folder))
    async with owned(site, **environ) as (engine, client):
        yield Page(engine, client)
