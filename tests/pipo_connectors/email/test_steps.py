import pytest

from pipo_lang.errors import PipoError
from pipo_lang.model.structure import structure
from pipo_runner.compiler.files import compile_file
from pipo_runner.config import Config
from pipo_runner.home import Home
from tests.support.virtual import PUSH
from tests.support.workspace import until

USUAL = {"to": "ops@x.test", "subject": "Hi"}


def config_for(box):
    mail = {"host": "127.0.0.1", "port": box.port, "secure": "none", "from": "Pipo <pipo@x.test>"}
    return structure({"engine": {"mail": mail}}, Config)


@pytest.fixture
def box(serve_mail):
    return serve_mail()


@pytest.fixture
def send(workspace, box):
    """Give the units as they settled."""

    async def send(*packets, **settings):
        workspace.define(input=PUSH, output={"to": "email", "with": USUAL | settings})
        async with workspace.running(config=config_for(box)) as live:
            for data in packets:
                await live.push(data)
        return workspace.units()

    return send


async def test_a_whole_mail(send, box, workspace):
    (workspace.folder / "Bericht ü.csv").write_bytes(b"a,b\n\0")
    (unit,) = await send(
        {"name": "Zoë <b>", "email": "zoe@bücher.test", "file": "Bericht ü.csv"},
        to=["${data.name} <${data.email}>", 'ops@x.test, "Doe, J" <j@x.test>'],
        reply_to="help@x.test",
        subject="Grüße, ${data.name}",
        text="${data.name}\n.\nend",
        html="<p>${data.name}</p>",
        attach="${data.file}",
    )
    (mail,), recipients = box.mails, ["zoe@xn--bcher-kva.test", "ops@x.test", "j@x.test"]
    assert unit["result"] == {"message_id": mail["message-id"], "to": recipients}
    assert box.envelopes[0].rcpt_tos == recipients
    assert box.envelopes[0].content.isascii()
    assert [each.display_name for each in mail["to"].addresses] == ["Zoë <b>", "", "Doe, J"]
    assert (mail["from"], mail["reply-to"]) == ("Pipo <pipo@x.test>", "help@x.test")
    assert mail["subject"] == "Grüße, Zoë <b>"
    assert mail.get_body(["plain"]).get_content().splitlines() == ["Zoë <b>", ".", "end"]
    assert mail.get_body(["html"]).get_content().strip() == "<p>Zoë &lt;b&gt;</p>"
    (file,) = mail.iter_attachments()
    assert (file.get_filename(), file.get_payload(decode=True)) == ("Bericht ü.csv", b"a,b\n\0")


async def test_the_body_is_the_data_only_if_none_is_written(send, box):
    await send({"private": 1})
    await send({"private": 1}, text="${data.missing}")
    assert ["private" in mail.get_content() for mail in box.mails] == [True, False]


@pytest.mark.parametrize(
    "to", ["${data}", "${data}@x.test", "Ops <${data}@x.test>", "ops@x.test, ${data}"]
)
async def test_packet_data_cannot_add_a_recipient(send, box, to):
    odd = [
        "a@y.test, b@y.test",
        "a@y.test>\r\nRCPT TO:<b",
        "a%y.test",
        ["a@y.test"],
        "a@y.test@",
        "",
    ]
    units = await send(*odd, to=to)
    assert ({unit["state"] for unit in units}, box.mails) == ({"dead_lettered"}, [])


@pytest.mark.parametrize("to", ["${data} <ops@x.test>", '"Dr ${data}" <ops@x.test>'])
async def test_packet_data_cannot_add_a_header(send, box, to):
    odd = ['a\r\nBcc: b@y.test", <b@y.test>', "=?utf-8?q?a=0D=0ABcc:_b@y.test?=", "x" * 5000]
    await send(*odd, to=to, subject="${data}")
    assert [each.rcpt_tos for each in box.envelopes] == [["ops@x.test"]] * 3
    assert all("bcc" not in mail and len(mail["to"].addresses) == 1 for mail in box.mails)
    assert odd[1] in [mail["subject"] for mail in box.mails]


@pytest.mark.parametrize(
    ("data", "type"),
    [
        ("../log", "breach"),
        ("test.pipo", "breach"),
        ("gone", "io"),
        ("large", "too_large"),
        (None, "schema"),
    ],
)
async def test_no_mail_goes_without_its_attachment(send, box, workspace, data, type):
    with (workspace.folder / "large").open("wb") as large:
        large.truncate(26 << 20)
    (unit,) = await send({"file": data}, attach="${data.file}")
    assert (unit["error"]["type"], box.mails) == (type, [])


async def test_a_partly_refused_list_is_not_delivered(send, box):
    box.refusals["gone@x.test"] = "550 No such user"
    (unit,) = await send("hi", to=["ops@x.test", "gone@x.test"])
    assert (unit["state"], box.mails) == ("dead_lettered", [])
    assert "gone@x.test" in unit["error"]["message"]


async def test_a_message_id_is_repeated_only_for_the_same_packet_and_step(workspace, box):
    nodes = {"notify": {"tap": "email", "with": USUAL}}
    workspace.define(input=PUSH, nodes=nodes, output={"to": "email", "with": USUAL})
    async with workspace.running(config=config_for(box)) as live:
        first, _ = await live.push("a"), await live.push("a")
        await until(lambda: workspace.states() == ["delivered"] * 2)
        await live.do("rerun", ids=[first], from_="notify")
        await until(lambda: len(box.envelopes) == 6)
    assert len({mail["message-id"] for mail in box.mails}) == 4


def test_a_start_needs_a_mail_server(workspace):
    workspace.define(input=PUSH, output={"to": "email", "with": USUAL})
    with pytest.raises(PipoError, match="no mail server"), workspace.assembled():
        pass


def test_check_finds_a_written_address_that_is_none(workspace):
    workspace.define(input=PUSH, output={"to": "email", "with": USUAL | {"to": "a@x.test b"}})
    (found,) = compile_file(str(workspace.file), home=Home.at(str(workspace.home))).diagnostics
    assert found.path == ("output", "with", "to")
