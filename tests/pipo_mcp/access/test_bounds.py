"""How many addresses, tokens and grants a login may come to."""

import pytest

from pipo_lang.errors import PipoError
from pipo_mcp.access import handlers
from tests.support.oauth import CALLBACK, Applicant


async def test_addresses_tokens_and_grants_are_bounded(site, whoami, monkeypatch):
    monkeypatch.setattr(handlers, "_MOST_GRANTS", 2)
    async with site.engine() as (engine, http):
        client = Applicant(engine, http)
        uris = [f"{CALLBACK}/{n}" for n in range(11)]
        assert (await client.register(redirect_uris=uris)).status_code == 400
        assert (await client.register(redirect_uris=uris[:10])).is_success

        issued = [await client.log_in()]
        for _ in range(8):
            issued.append((await client.refresh(issued[-1])).json())
        assert [await whoami(http, each) == 401 for each in issued] == [True, *[False] * 8]

        await Applicant(engine, http).log_in()
        with pytest.raises(PipoError, match="2 grants already"):
            await Applicant(engine, http).log_in()
        assert await whoami(http, issued[-1]) != 401
