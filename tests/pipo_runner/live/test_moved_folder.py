from tests.support.virtual import PUSH, running


async def test_pending_packets_follow_a_folder_that_has_moved(workspace, autojump_clock):
    async with running(workspace.define(input=PUSH)) as live:
        await live.do("pause")
        id = await live.push({"n": 1})
    old, workspace.folder = workspace.folder, workspace.folder.with_name("moved")
    old.rename(workspace.folder)
    workspace.file = workspace.folder / workspace.file.name
    async with running(workspace) as live:
        await live.do("resume")
    assert (workspace.query(), old.exists()) == ([{"n": 1, "packet_id": id}], False)
