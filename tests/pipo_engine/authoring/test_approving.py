import hashlib

import pytest

from pipo_engine.access.key import read_key
from pipo_engine.approvals.records import Records
from pipo_engine.supervision import starting
from pipo_lang.errors import PipoError
from tests.support.authoring import desk_at, source


async def test_approval_names_the_hash_that_was_shown(site):
    async with desk_at(site) as desk:
        rest, path = desk.client, "/api/approvals/orders"
        rest.headers["Authorization"] = f"Bearer {read_key(site.at)}"
        await desk.create(files={"big.txt": "x" * 70_000})
        shown = (await rest.get(path)).json()
        whole = f"big.txt\0{'x' * 70_000}\0orders.pipo\0{source()}\0"
        assert shown["current_hash"] == hashlib.sha256(whole.encode()).hexdigest()
        assert [each["text"] for each in shown["contents"]] == [None, source()]
        assert shown["effects"]["writes_files"] == ["output"]
        assert "out.jsonl" in [each["target"] for each in shown["reach"]]
        assert (await rest.get("/api/approvals")).json()["approvals"] == [shown]
        assert (site.home / "approvals.json").stat().st_mode & 0o777 == 0o600

        await desk.create(path="elsewhere.jsonl")
        assert (await rest.post(f"{path}/approve", json={})).status_code == 400
        stale = await rest.post(f"{path}/approve", json={"hash": shown["current_hash"]})
        assert stale.status_code == 409
        assert (await desk.refused(desk.start())).extra["approval"]["state"] == "pending"

        await rest.post(f"{path}/reject", json={"reason": "wrong file"})
        error = await desk.refused(desk.start())
        assert (error.code, "wrong file" in error.hint) == ("approval_rejected", True)

        await desk.approve()
        (site.folder / "orders/orders.pipo").write_text(source(path="edited.jsonl"))
        assert (await desk.refused(desk.start())).extra["approval"]["changed_since_approval"]
        (site.folder / "orders/orders.pipo").write_text("a: [")
        assert (await desk.refused(desk.approve())).code == "invalid_pipeline"


async def test_only_the_approved_bytes_start(site, monkeypatch):
    folder, compile_in_child = site.folder / "orders", starting.compile_in_child
    files = {"m.py": "def f(d, m):\n    import helper\n", "seen.txt": ""}

    def after_meddling(*args, **how):
        (folder / "orders.pipo").write_text(source(path="meddled.jsonl"))
        return compile_in_child(*args, **how)

    async def in_force():
        version = (await desk.engine.supervisor.ask("orders", "version", {"version": 1})).result
        assert (await desk.ask("stop", name="orders"))["version"] == 1
        return list(version["files"]), "meddled" in str(version["definition"])

    async with desk_at(site) as desk:
        await desk.create(files=files, fn="m.py")
        await desk.approve()
        (folder / "helper.py").write_text("")
        with monkeypatch.context() as patch:
            patch.setattr(starting, "compile_in_child", after_meddling)
            await desk.start()
        assert await in_force() == (["m.py"], False)
        (folder / "orders.pipo").write_text(source(fn="m.py"))
        await desk.ask("start", name="orders")
        assert await in_force() == (["m.py"], False)
        (folder / "seen.txt").write_text("as the pipeline itself could")
        await desk.ask("start", name="orders")
        assert await in_force() == (["m.py"], False)


async def test_a_humans_start_approves_but_never_a_rewrite_of_what_they_decided_on(site):
    async with desk_at(site) as desk:
        file = (await desk.create())["file"]
        await desk.ask("start_file", file=file)
        assert (await desk.ask("approval", name="orders"))["decided_by"] == "human start"
        (site.folder / "orders/orders.pipo").write_text(source(path="my-edit.jsonl"))
        await desk.ask("restart", name="orders")
        assert await desk.state() == "approved"
        await desk.ask("stop", name="orders")

        for path in ("rewritten.jsonl", "twice.jsonl"):
            await desk.create(path=path)
        (site.folder / "link.pipo").symlink_to(file)
        for op, args in [
            ("start", {"name": "orders"}),
            ("restart", {"name": "orders"}),
            ("start_file", {"file": file}),
            ("start_file", {"file": str(site.folder / "link.pipo")}),
        ]:
            assert (await desk.refused(desk.ask(op, **args))).code == "approval_pending"
        await desk.approve()
        assert (await desk.ask("start", name="orders"))["state"] == "running"


async def test_authorship_follows_auto_approve_and_ends_when_a_human_takes_the_name(site):
    async with desk_at(site) as desk:
        await desk.create()
        assert await desk.ask("authorship", name="orders") == {"by": "bot", "holds_proposals": True}
        await desk.ask("set_auto_approve", auto_approve=True)
        assert not (await desk.ask("authorship", name="orders"))["holds_proposals"]
        assert await desk.state() == "pending"
        assert (await desk.create())["approval"]["decided_by"] == "auto_approve"

        own = site.write("orders")
        await desk.ask("start_file", file=own)
        await desk.ask("stop", name="orders")
        assert (await desk.ask("authorship", name="orders"))["by"] is None
        assert (await desk.refused(desk.create())).code == "conflict"
        assert (await desk.refused(desk.approve(start=True))).code == "conflict"
        assert (await desk.start())["file"] == own


@pytest.mark.parametrize(
    "content", ["", "{", "[]", "{}", '{"approvals": []}', '{"approvals": {"a": {"name": "a"}}}']
)
def test_damage_is_never_read_as_empty(site, content):
    (site.home / "approvals.json").write_text(content)
    with pytest.raises(PipoError, match=r"approvals\.json is damaged"):
        Records(site.at).read()
