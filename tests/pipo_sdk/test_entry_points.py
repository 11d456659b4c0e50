"""Connectors from other packages, each seen by a process of its own."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.editor import Editor
from tests.support.process import pipo_run, wait_for

ACME = {
    "input": {"via": "ticks"},
    "nodes": {"ring": {"tap": "bell"}, "loud": {"transform": "shout"}},
    "output": {"to": "ledger"},
    "lifetime": {"max_packets": 1},
}


def python(packages, script, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)],
        env=os.environ | packages.environ,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_pipeline_runs_on_a_packages_connectors(packages, workspace):
    packages.install_acme()
    done = packages.pipo("run", workspace.define(**ACME).file)
    assert done.returncode == 0, done.stderr
    assert workspace.text("ledger.txt") == "HI"


@pytest.mark.parametrize(
    ("word", "said"),
    [
        (7, "input.with.word"),
        ("rude", "that is rude"),
        ("boom", "the package acme failed on these settings: ValueError: it went off"),
    ],
)
def test_its_settings_are_checked(packages, workspace, word, said):
    packages.install_acme()
    done = packages.pipo(
        "check", workspace.define(input={"via": "ticks", "with": {"word": word}}).file
    )
    assert done.returncode == 1
    assert "P002" in done.stdout + done.stderr
    assert said in done.stdout + done.stderr


def test_the_builder_and_the_editor_offer_them(packages, workspace, monkeypatch):
    packages.install_acme()
    script = """if True:
        import json, types
        from pipo_engine.builder.worker.catalog import describe
        print(json.dumps(describe(types.SimpleNamespace(workspace="."))["inputs"]["ticks"]))
    """
    ticks = json.loads(python(packages, script))
    assert (ticks["description"], ticks["starter"]) == ("Made by Acme.", {"word": "tick"})

    monkeypatch.setenv("PYTHONPATH", str(packages.folder))
    editor = Editor(workspace.folder)
    try:
        assert "ledger" in editor.open(workspace.file, "output:\n  to: ‸").completions()
    finally:
        editor.close()


def test_all_that_such_a_step_reaches_is_only_declared(packages, workspace):
    packages.install_acme()
    done = packages.pipo("effects", workspace.define(output={"to": "ledger"}).file, "--json")
    assert [(e["place"], e["kind"], e["enforced"]) for e in json.loads(done.stdout)["effects"]] == [
        ("output", "runs_programs", False),
        ("input", "listens", True),
        ("output", "writes_files", False),
    ]
    assert "the package acme" in done.stdout


def test_an_agents_change_to_such_a_step_widens(packages, workspace):
    packages.install_acme()
    script = """if True:
        import pathlib, sys
        sys.path.insert(0, ".")
        from tests.pipo_runner.proposals.test_examining import judged
        from tests.support.workspace import Workspace
        workspace = Workspace(pathlib.Path(sys.argv[1]))
        print(judged(workspace, {"nodes.ring.with.word": "b"}, nodes={"ring": {"tap": "bell"}}))
        print(judged(workspace, {"nodes.m": {"from": ["input"], "transform": "shout"}}))
    """
    said = python(packages, script, workspace.folder)
    assert "nodes.ring.with.word, and that step runs a package's code" in said
    assert "nodes.m now runs programs: the package acme" in said


def test_a_template_needs_trust_for_one_that_is_installed_only_later(packages, workspace, tmp_path):
    (template := tmp_path / "theirs").mkdir()
    (template / "template.yaml").write_text("description: Theirs.")
    workspace.define(nodes={"ring": {"tap": "bell"}}).file.rename(template / "{{name}}.pipo")
    packages.pipo("new", "test", "--template", template)
    packages.install_acme()
    refused = packages.pipo("check", "test")
    assert "whose reach is only declared" in refused.stdout + refused.stderr
    assert (refused.returncode, packages.pipo("trust", "test").returncode) == (1, 0)
    assert packages.pipo("check", "test").returncode == 0


def test_a_pipeline_of_built_in_connectors_never_looks_for_packages(packages, workspace):
    packages.install("acme", "raise SystemExit", ["output.sqlite = acme:SQLITE"])
    script = """if True:
        import pathlib, sys, trio
        from pipo_connectors.catalog import CATALOG
        from pipo_sdk.testing import Workspace
        workspace = Workspace(pathlib.Path(sys.argv[1]))
        (workspace.folder / "f.js").write_text("export const f = (data) => data")
        nodes = {"a": {"transform": "fn.f"}, "b": {"tap": "fn.f"}, "c": {"filter": "true"}}
        trio.run(workspace.define(fn="f.js", nodes=nodes).deliver, {"id": 1})
        assert workspace.states() == ["delivered"]
        assert "offers" not in vars(CATALOG.packages)
    """
    python(packages, script, workspace.folder)


SETTINGS = "import attrs, pipo_sdk\n@attrs.frozen\nclass S:\n    a: {} = 1\n"
BROKEN = {
    "raises": ("print('noise'); import nowhere", "ModuleNotFoundError: No module named 'nowhere'"),
    "exits": ("raise SystemExit(3)", "SystemExit: 3"),
    "lacks": ("", "AttributeError"),
    "mistakes": ("M = 7", "mistakes:M is no TapManifest"),
    "omits": (SETTINGS.format("int") + "M = pipo_sdk.TapManifest(settings=S)", "`implementation`"),
    "mistypes": (
        SETTINGS.format("complex") + "M = pipo_sdk.TapManifest(settings=S, implementation='a:b')",
        "complex",
    ),
}


@pytest.fixture
def troubled(packages):
    for name, (code, _) in BROKEN.items():
        packages.install(name, code, [f"tap.{name} = {name}:M"])
    packages.install("garbles", "", ["not an entry point"])
    packages.install("strays", "", ["sink.a = strays:M", "output.sqlite = strays:M"])
    packages.install("rival", "", ["output.ledger = rival:M"])
    packages.install_acme()
    return packages


def test_a_broken_connector_is_explained_where_it_is_used(troubled, workspace):
    workspace.define(nodes={name: {"tap": name} for name in BROKEN})
    done = troubled.pipo("check", workspace.file)
    lines = (done.stdout + done.stderr).splitlines()
    for name, (_, why) in BROKEN.items():
        assert any(f"package {name} cannot be used" in line and why in line for line in lines)

    done = troubled.pipo("check", workspace.define(output={"to": "ledger"}).file)
    assert "acme and rival each provide the output 'ledger'" in done.stdout + done.stderr


def test_the_schema_has_the_sound_ones_and_only_those(troubled):
    schema = json.loads(troubled.pipo("schema").stdout)["properties"]
    taps = schema["nodes"]["additionalProperties"]["properties"]["tap"]["anyOf"]
    assert {each.get("const") for each in taps} & {"bell", *BROKEN} == {"bell"}
    outputs = [each["const"] for each in schema["output"]["properties"]["to"]["anyOf"]]
    assert (outputs.count("sqlite"), outputs.count("ledger")) == (1, 0)


def test_doctor_names_each_trouble_and_only_warns(troubled):
    findings = json.loads(troubled.pipo("doctor", "--json").stdout)["findings"]
    said = {each["message"]: each["level"] for each in findings}
    assert said["the tap 'bell' comes from acme"] == "ok"
    assert said["strays has the entry point 'sink.a', which is ignored"] == "warning"
    assert "the output 'sqlite' of strays is ignored, since Pipo has one of that name" in said
    assert [each["code"] for each in findings].count("connector_broken") == len(BROKEN) + 1


def test_packets_wait_for_a_connector_that_was_uninstalled(packages, workspace):
    packages.install_acme()
    workspace.define(output={"to": "ledger"})
    with pipo_run(workspace, **packages.environ) as runner:
        assert packages.pipo("pause", "test").returncode == 0
        assert runner.post("held")[0] == 202
        runner.end()
    packages.uninstall("acme")

    refused = packages.pipo("run", workspace.define().file, "--listen", "0")
    assert refused.returncode == 1
    assert "the output 'ledger' is neither built in nor installed" in refused.stderr
    assert "install the package" in refused.stderr

    packages.install_acme("successor")
    with pipo_run(workspace, **packages.environ):
        packages.pipo("resume", "test")
        wait_for(lambda: workspace.states() == ["delivered"])
    assert workspace.text("ledger.txt") == "held"
