import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

TEXT = """\
pipo: 1
name: orders
fn: f.ts
secrets: {token: "env:TOKEN"}
input: {via: http, schema: s.json}
nodes:
  split:  # split them
    label: By size
    from: input
    route: {big: len(data.lines) > 9, small: else}
  tidy:
    from: [split.big, "split.small"]
    transform: fn.tax
    loop: {back_to: split, until: meta.iteration > 1, max: 2}
output:
  from: tidy
  to: http
  with: {url: "https://example.invalid/${secrets.token}"}
"""
BROKEN = TEXT.replace("name: orders", 'name: "orders\nenv: [A,\nwor')


def marked(place, text=TEXT):
    assert place.replace("‸", "") in text
    return text.replace(place.replace("‸", ""), place, 1)


@pytest.fixture(autouse=True)
def _files(tmp_path):
    (tmp_path / "s.json").write_text('{"properties": {"lines": {"description": "Bought."}}}')
    (tmp_path / "f.ts").write_text("// Adds tax.\nexport const tax = (data: any) => data\n")


@pytest.mark.parametrize("text", [TEXT, BROKEN], ids=["whole", "half-typed"])
@pytest.mark.parametrize(
    ("place", "word", "says"),
    [
        ("la‸bel", "label", "A name to display."),
        ("u‸rl", "url", "required"),
        ("via: h‸ttp", "http", "via"),
        ("l‸en(", "len", "len(x)"),
        ("len(da‸ta", "data", "The packet's data."),
        ("data.li‸nes", "lines", "Bought."),
        ("meta.iter‸ation", "iteration", "loop"),
        ("[sp‸lit.big", "split.big", "By size"),
        ("  ti‸dy:", "tidy", "transform: fn.tax"),
        ("fn.t‸ax", "fn.tax", "`tax(data: any)`\n\nAdds tax."),
    ],
)
def test_hover_explains(edit, text, place, word, says):
    buffer = edit(marked(place, text))
    hover = buffer.hover()
    assert says in hover.contents.value
    assert buffer.within(hover.range) == word


@pytest.mark.parametrize("place", ["# sp‸lit", "By s‸ize", "exam‸ple"])
def test_hover_is_silent_on_prose(edit, place):
    assert edit(marked(place)).hover() is None


@pytest.mark.parametrize("text", [TEXT, BROKEN], ids=["whole", "half-typed"])
@pytest.mark.parametrize(
    ("place", "word", "line"),
    [
        ("from: ti‸dy", "tidy", "  tidy:"),
        ("from: in‸put", "input", "input: {"),
        ("back_to: ‸split", "split", "  split:"),
        ("split.sm‸all", "small", "    route:"),
        ("secrets.to‸ken", "token", "secrets:"),
    ],
)
def test_a_name_leads_to_its_declaration(edit, text, place, word, line):
    buffer = edit(marked(place, text))
    found = buffer.at_cursor("definition", types.DefinitionParams)
    assert (found.uri, buffer.within(found.range)) == (buffer.uri, word)
    assert text.split("\n")[found.range.start.line].startswith(line)


@pytest.mark.parametrize(
    ("files", "line", "name"),
    [
        ({"f.ts": "// tax\r\n/* 😀 */ export async function tax<T>(d: T) {}"}, 1, "tax"),
        ({"f.js": "const x = 'tax'\nfunction add(d) {}\nexport {add as tax}"}, 1, "add"),
        ({"f.js": "export * from './g.js'", "g.js": "\n\nexport const tax = d => d"}, 2, "tax"),
        ({"f.py": "import functools\n@functools.cache\nasync def tax(d): ..."}, 2, "tax"),
        ({"f.py": "from g import add as tax", "g.py": "# 😀\ndef add(d): ..."}, 1, "add"),
    ],
)
def test_a_function_leads_into_its_module(edit, tmp_path, files, line, name):
    for file, text in files.items():
        (tmp_path / file).write_bytes(text.encode())
    buffer = edit(marked("fn.t‸ax", BROKEN).replace("f.ts", next(iter(files))))
    found = buffer.at_cursor("definition", types.DefinitionParams)
    assert to_fs_path(found.uri) == str(tmp_path / file)
    assert (found.range.start.line, buffer.within(found.range, text)) == (line, name)


def test_a_schema_leads_to_its_file_if_there_is_one(edit, tmp_path):
    buffer = edit(marked("s.js‸on"))
    found = buffer.at_cursor("definition", types.DefinitionParams)
    assert to_fs_path(found.uri) == str(tmp_path / "s.json")
    (tmp_path / "s.json").unlink()
    assert buffer.at_cursor("definition", types.DefinitionParams) is None


@pytest.mark.parametrize("text", [TEXT, BROKEN], ids=["whole", "half-typed"])
@pytest.mark.parametrize(("declaration", "count"), [(True, 4), (False, 3)])
def test_references_of_a_node(edit, text, declaration, count):
    buffer = edit(marked("  spl‸it:", text))
    context = types.ReferenceContext(declaration)
    found = buffer.at_cursor("references", types.ReferenceParams, context=context)
    assert [buffer.within(each.range) for each in found] == ["split"] * count


@pytest.mark.parametrize("text", [TEXT, BROKEN], ids=["whole", "half-typed"])
def test_symbols_nest_steps_and_branches(edit, text):
    buffer = edit(text)
    symbols = {s.name: s for s in buffer.ask("documentSymbol", types.DocumentSymbolParams)}
    split, tidy = symbols["nodes"].children
    assert [branch.name for branch in split.children] == ["big", "small"]
    assert (tidy.detail, buffer.within(tidy.selection_range)) == ("transform: fn.tax", "tidy")
    assert buffer.within(tidy.range).endswith("max: 2}")


def test_the_graph_is_that_of_the_open_text(edit, editor):
    buffer = edit(TEXT.replace("to: http", "to: nowhere"))
    nodes = editor.ask("pipo/graph", {"uri": buffer.uri}).nodes
    assert [(node.id, node.kind, node.uses) for node in nodes] == [
        ("input", "input", "http"),
        ("split", "route", None),
        ("tidy", "transform", "fn.tax"),
        ("output", "output", "nowhere"),
    ]
    assert nodes[2].loop.back_to == "split"
    assert editor.ask("pipo/graph", {"uri": buffer.type(BROKEN).uri}) is None
    with pytest.raises(JsonRpcException, match="takes"):
        editor.ask("pipo/graph", {})


@pytest.mark.parametrize("text", ["fn: ../f‸.py", "fn: ../f.py\nnodes: {a: {tap: fn.g‸o}}"])
def test_a_path_leaves_a_linked_folder_as_the_checker_does(editor, tmp_path, text):
    (tmp_path / "real/orders").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "real/orders")
    for file in ("f.py", "real/f.py"):
        (tmp_path / file).write_text("def go(data): pass\n")
    buffer = editor.open(tmp_path / "link/a.pipo", text)
    found = buffer.at_cursor("definition", types.DefinitionParams)
    buffer.close()
    assert found.uri == (tmp_path / "real/f.py").resolve().as_uri()
