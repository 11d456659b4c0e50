import re
from pathlib import Path

import pytest

from pipo_lang.errors import PipoError
from pipo_runner.config import Bots, Config
from pipo_runner.config.loading import load_bots, load_config
from pipo_runner.config.mail import mail_server
from pipo_runner.home import Home

MANUAL = (Path(__file__).parents[3] / "docs" / "config.md").read_text()
MAIL = "engine: {mail: {host: mail.test, from: a@x.test, %s}}"


@pytest.fixture
def config(tmp_path):
    def load(text):
        (tmp_path / "config.yaml").write_bytes(text.encode())
        return load_config(Home(str(tmp_path)))

    return load


@pytest.fixture
def bots(tmp_path):
    def load(text):
        (tmp_path / "bots.json").write_bytes(text.encode())
        return load_bots(Home(str(tmp_path)))

    return load


def problems(config, text):
    with pytest.raises(PipoError) as raised:
        config(text)
    return raised.value.message


def test_both_files_are_optional(tmp_path):
    home = Home(str(tmp_path / "new"))
    assert (load_config(home), load_bots(home)) == (Config(), Bots())


@pytest.mark.parametrize("text", ["", "# nothing\n", "engine:\n  # listen: 1\n"])
def test_what_is_commented_out_takes_the_defaults(config, text):
    assert config(text) == Config()


def test_the_manuals_examples_read_the_same_with_a_bom_and_crlf(config, bots):
    for load, language in ((config, "yaml"), (bots, "json")):
        text = re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]
        assert load("\ufeff" + text.replace("\n", "\r\n").strip()) == load(text)
        assert load(text).secret_references
    assert load(text).damage is None


def test_all_problems_are_told_together_with_their_places(config):
    text = """\
engine:
  lisen: 1
  idle: 10ms
  host: 0.0.0.0
  mcp:
    tokens:
      - {name: a, token: env:A}
      - {name: a, token: hunter2}
agents:
  claud_api: {}
"""
    places = re.findall(r"config.yaml:(\d+:\d+): ", told := problems(config, text))
    assert places == ["2:3", "3:9", "4:9", "8:16", "8:26", "10:3"]
    assert "did you mean 'listen'?" in told


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[1]", "must be a mapping"),
        ("engine: 5", "engine must be a mapping"),
        ("engine: {ttl: 0s}", "ttl must be at least"),
        ("engine: {ttl: [1], timezone: {a: 1}, mail: [a], mcp: {tokens: {a: 1}}}", "4 problems"),
        ("engine: {stop_timeout: 99ms}", "at least 100ms"),
        ("engine: {restart: {backoff: 1m}}", "less than backoff"),
        ("engine: {host: '::', auth: open, public_url: 'https://a.test'}", "whole network"),
        ("engine: {public_url: 'https://a.test/path'}", "an origin"),
        ("engine: {timezone: Europe/Olso}", "'Europe/Oslo'"),
        ("engine: {timezone: ../x}", "not a known time zone"),
        ("engine: {workspace: here}", "an absolute path"),
        ("engine: {agent_budget: {per_day: -1}}", "at least 0"),
        ("engine: {mail: {host: a, from: nobody}}", "one address"),
        (MAIL % "user: me", "needs 'password'"),
        (MAIL % "secure: none", "on this machine"),
        ("agents: {codex: {api_key: 'env:A'}}", "no effect"),
        ("agents: {pi: {pricing: {m: {input: 1}}}}", "needs 'output'"),
    ],
)
def test_a_bad_value_is_explained(config, text, words):
    assert words in problems(config, text)


@pytest.mark.parametrize(
    "literal",
    ["hunter2", "*hunter2", "!hunter2", "!hunter2!x y", "@hunter2", "'hunter2", "[hunter2]"],
)
def test_a_literal_secret_is_never_echoed(config, literal):
    told = problems(config, f"agents:\n  claude_api:\n    api_key: {literal}\n")
    assert "config.yaml:3:" in told
    assert "hunter2" not in told


def test_idle_may_be_never(config):
    assert config("engine: {idle: never}").engine.idle == "never"


@pytest.mark.parametrize(
    ("written", "expected"),
    [("", (587, "starttls")), ("port: 465", (465, "tls")), ("secure: tls", (465, "tls"))],
)
def test_a_mail_servers_port_and_security_follow_from_each_other(config, written, expected):
    server = mail_server(config(MAIL % written).engine.mail, read_secret=None, environ={})
    assert (server.port, server.secure) == expected


def test_the_first_bot_is_the_default_unless_one_is_named(bots):
    text = '{\n\t"telegram": {%s"bots": {"a": {"token": "1:a"},\t"b": {"token": "2:b"}}}}'
    assert bots(text % "").choose(None, file="")[0] == "a"
    assert bots(text % '"default": "b", ').choose(None, file="")[0] == "b"


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ('"b": {"token": "1:hunter2"', "2:30: this is not valid JSON"),
        ('"b": {"token": "hunter2"}', "2:16: telegram.bots.b.token must be"),
        ('"b": {"token": "1:a", "allow": [1, "2"]}', "2:36: "),
        ('"b": {"token": "1:a", "alow": []}', "did you mean 'allow'?"),
        ('"a": {"token": "1:a"}', "already set"),
        ('"b": {"token": "1:a"}}, "default": "c", "x": {', "names no bot"),
    ],
)
def test_damage_has_a_place_and_still_hides_the_variables(bots, rest, words):
    damaged = bots('{"telegram": {"bots": {"a": {"token": "env:A"},\n' + rest + "}}}")
    assert words in damaged.damage
    assert "hunter2" not in damaged.damage
    assert damaged.secret_references == ["env:A"]
