import json
import shutil

import pytest

from pipo_runner.compiler.child import compile_in_child
from pipo_runner.compiler.disks import Snapshot
from pipo_runner.compiler.files import compile_file
from pipo_runner.home import Home
from pipo_runner.trust import MARKER

CODE = "export const f = (d) => d;\n"
PACKAGE = {"node_modules/p/package.json": '{"main": "m.js"}', "node_modules/p/m.js": CODE}


def source(fn=None, schema=None, **node):
    nodes = {"n": {"from": "input", **(node or {"transform": "fn.f"})}} if fn or node else {}
    definition = {
        "pipo": 1,
        "name": "test",
        **({"fn": fn} if fn else {}),
        "input": {"via": "http", **({"schema": schema} if schema else {})},
        "nodes": nodes,
        "output": {"from": "n" if nodes else "input", "to": "stdout"},
    }
    return json.dumps(definition)


def importing(specifier, **more):
    return source("m.js"), {"m.js": f"export {{ f }} from '{specifier}';", **more}


def write(folder, files, root=""):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            (folder / name).symlink_to(text[2:])
        else:
            (folder / name).write_text(text.replace("ROOT", str(root)))


# The source, the folder's files, and the files of its parent.
ESCAPES = {
    "fn": (source("../x.js"), {}, {"x.js": CODE}),
    "absolute fn": (source("ROOT/x.js"), {}, {"x.js": CODE}),
    "python fn": (source("../x.py"), {}, {"x.py": "def f(d): return d"}),
    "schema": (source(schema="../x.json"), {}, {"x.json": "{}"}),
    "broken schema": (source(schema="../x.json"), {}, {"x.json": "private words"}),
    "relative import": (*importing("../x.js"), {"x.js": CODE}),
    "absolute import": (*importing("ROOT/x"), {"x.js": CODE}),
    "folder import": (*importing(".."), {"index.js": CODE}),
    "package above": (*importing("p"), PACKAGE),
    "manifest above": (*importing("#x"), {"package.json": '{"imports":{"#x":"./x.js"}}'}),
    "import map": (
        *importing("#x", **{"package.json": '{"imports": {"#x": "../x.js"}}'}),
        {"x.js": CODE},
    ),
    "export map": (
        *importing("p", **{"node_modules/p/package.json": '{"exports": "../../../x.js"}'}),
        {"x.js": CODE},
    ),
    "main": (*importing("./p", **{"p/package.json": '{"main": "../../x.js"}'}), {"x.js": CODE}),
    "detour": (*importing("../x/../own/y.js", **{"y.js": CODE}), {"x/file": ""}),
    "linked file": (*importing("./x.js", **{"x.js": "->../x.js"}), {"x.js": CODE}),
    "linked folder": (source(schema="up/x.json"), {"up": "->.."}, {"x.json": "{}"}),
    "link back in": (*importing("../x/y.js", **{"y.js": CODE}), {"x": "->own"}),
    "python import": (
        source("m.py"),
        {"m.py": "from lib import *", "lib.py": "->../x.py"},
        {"x.py": "def f(d): return d"},
    ),
    "marker": (source("m.js"), {"m.js": CODE}, {MARKER: "damaged"}),
    "hidden file": (source(schema=".x/x.json"), {}, {"own/.x/x.json": "{}"}),
    "home": (source(schema="home/bots.json"), {}, {"own/home/bots.json": "{}"}),
}


@pytest.mark.parametrize(("text", "inside", "outside"), ESCAPES.values(), ids=ESCAPES)
def test_what_is_outside_makes_no_difference(tmp_path, text, inside, outside):
    folder = tmp_path / "own"
    folder.mkdir()
    write(folder, inside, tmp_path)

    def outcome(**how):
        written = text.replace("ROOT", str(tmp_path)).encode()
        home = Home(str(folder / "home"))
        compiled = compile_file(str(folder / "t.pipo"), home=home, source=written, **how)
        return compiled.diagnostics, compiled.plan

    before = outcome(), outcome(confined_to=str(folder))
    write(tmp_path, outside)
    assert outcome() != before[0]
    assert outcome(confined_to=str(folder)) == before[1]


@pytest.mark.parametrize("reference", ["../x.json", "file://ROOT/x.json"])
def test_a_schema_cannot_refer_to_a_file(tmp_path, reference):
    write(tmp_path, {"x.json": "{}", "own/s.json": json.dumps({"$ref": reference})}, tmp_path)
    folder, text = str(tmp_path / "own"), source(schema="s.json").encode()
    compiled = compile_file(f"{folder}/t.pipo", home=Home("/none"), source=text, confined_to=folder)
    assert [each.code for each in compiled.diagnostics] == ["P054"]


def test_files_that_the_base_names_stay_in_sight_and_no_others(tmp_path):
    text, inside = importing("p")
    write(tmp_path, PACKAGE | {"node_modules/p/other.js": CODE, "own/m.js": inside["m.js"]})
    file, home = str(tmp_path / "own/t.pipo"), Home(str(tmp_path / "home"))
    base = compile_file(file, home=home, source=text.encode()).plan
    how = {"home": home, "confined_to": str(tmp_path / "own"), "also": base.files}

    assert compile_in_child(file, source=text, **how)[1].files == base.files
    for beyond in (
        source("../node_modules/p/other.js"),
        source(schema="../node_modules/p/package.json"),
    ):
        assert compile_file(file, source=beyond.encode(), **how).plan is None


def test_a_marker_above_still_bars_a_run_without_being_described(tmp_path):
    write(tmp_path, {MARKER: "damaged", "own/m.js": CODE})
    folder, text = str(tmp_path / "own"), source("m.js").encode()
    compiled = compile_file(
        f"{folder}/t.pipo", home=Home("/none"), source=text, confined_to=folder, to_run=True
    )
    (found,) = compiled.diagnostics
    assert found.code == "P052"
    assert str(tmp_path) not in found.message + found.hint


def test_a_snapshot_makes_the_same_plan_as_its_folder_and_needs_no_disk(tmp_path):
    text, inside = importing("./lib", **{"lib/index.js": CODE})
    files, folder, home = inside | {"t.pipo": text}, tmp_path / "own", Home("/none")
    write(folder, files)
    on_disk = compile_file(str(folder / "t.pipo"), home=home).plan
    shutil.rmtree(folder)
    snapshot = Snapshot(str(folder), {name: each.encode() for name, each in files.items()})
    assert on_disk
    assert compile_file(str(folder / "t.pipo"), home=home, confined_to=snapshot).plan == on_disk
