import json

import pytest

from pipo_lang.loading import load
from tests.support.process import pipo
from tests.support.shell import Shell

AWKWARD = """a "b" 'c': #d \\n {e} [f], &g é"""
SETTINGS = {
    "blank": {},
    "webhook-to-sqlite": {"path": "/a/b.c", "table": "null", "port": "65535", "token_env": "T"},
    "cron-to-file": {"every": "5s", "out": AWKWARD},
    "watch-to-http": {"glob": "*.{txt,md}", "url_env": "HOOK"},
    "agent-classifier": {"labels": f"{AWKWARD}|c++|1", "model": "1.5", "per_day": "0.25"},
}


def new(name, template, settings):
    flags = [f"--set={key}={value}" for key, value in settings.items()]
    return pipo("new", name, "--template", template, *flags, "--json")


def test_every_built_in_template_is_tested_here():
    assert {each["name"] for each in json.loads(pipo("templates", "--json").stdout)} == {*SETTINGS}


@pytest.mark.parametrize("template", SETTINGS)
@pytest.mark.parametrize("is_set", [False, True])
def test_a_scaffold_passes_check_fmt_and_test_untouched(project, template, is_set):
    name = "007" if is_set else "orders"
    made = json.loads(new(name, template, SETTINGS[template] if is_set else {}).stdout)
    assert (made["ok"], made["diagnostics"], made["file"]) == (True, [], f"{name}/{name}.pipo")
    assert load((project / made["file"]).read_bytes()).value["errors"]["retry"] > 0

    assert pipo("fmt", "--check").returncode == 0
    (fixture,) = json.loads(pipo("test", name, "--json").stdout)["fixtures"]
    assert (fixture["status"], fixture["outcome"]) == ("pass", "delivered"), fixture


@pytest.mark.parametrize(
    ("template", "settings"),
    [
        ("webhook-to-sqlite", {"port": "65536"}),
        ("webhook-to-sqlite", {"table": 'a"b'}),
        ("webhook-to-sqlite", {"tabel": "a"}),
        ("cron-to-file", {"out": "${secrets.x}"}),
        ("cron-to-file", {"out": "a\nb: c"}),
    ],
)
def test_a_value_that_would_not_work_is_refused_before_any_write(project, template, settings):
    done = new("a", template, settings)
    assert (done.returncode, json.loads(done.stdout)["code"]) == (1, "bad_request")
    assert not any(project.iterdir())


@pytest.mark.parametrize("template", ["blank", "webhook-to-sqlite"])
def test_the_printed_commands_run_the_scaffold(project, template):
    with Shell(project) as shell:
        flags = f"--set port={shell.port}" if template != "blank" else ""
        printed = shell.run(f"pipo new a --template {template} --dir 'my folder' {flags}")
        steps = [line.strip() for line in printed.split("Next:\n")[1].splitlines()]
        answers = [shell.run(step) for step in steps]
        assert json.loads(answers[-1])["state"] == "accepted"


@pytest.mark.parametrize(
    ("template", "environ"),
    [
        ("cron-to-file", {}),
        ("watch-to-http", {"DESTINATION_URL": "http://127.0.0.1:1/"}),
        ("agent-classifier", {"ANTHROPIC_API_KEY": "not-a-real-key"}),
    ],
)
def test_the_other_scaffolds_start_with_the_variables_that_are_printed(project, template, environ):
    printed = pipo("new", "a", "--template", template).stdout
    assert all(f"{name}=" in printed for name in environ)
    file = project / "a" / "a.pipo"
    file.write_text(file.read_text() + "\nlifetime: {ttl: 1ms}\n")
    run = pipo("run", file, "--listen", "0", **environ)
    assert (run.returncode, "started version 1" in run.stderr) == (0, True), run.stderr
