import pytest


async def test_the_files_need_no_credential_and_are_sent_once(site):
    async with site.engine() as (_, client):
        page = await client.get("/", follow_redirects=True)
        assert (page.url.path, page.headers["content-type"]) == ("/ui/", "text/html; charset=utf-8")
        policy = page.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy

        script = await client.get("/ui/main.js")
        assert script.headers["content-type"].startswith("text/javascript")
        again = await client.get("/ui/main.js", headers={"if-none-match": script.headers["etag"]})
        assert (again.status_code, again.content) == (304, b"")


@pytest.mark.parametrize("path", ["tsconfig.json", "core", "%2e%2e/examples/README.md", "x.js"])
async def test_nothing_else_is_served(site, path):
    async with site.engine() as (_, client):
        assert (await client.get(f"/ui/{path}")).status_code == 404
