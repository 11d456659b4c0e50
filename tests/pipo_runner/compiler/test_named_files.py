import os

from pipo_runner.compiler.files import compile_file
from pipo_runner.home import Home


def test_a_named_pipe_is_no_module(tmp_path):
    os.mkfifo(tmp_path / "f.py")
    source = b"pipo: 1\nname: a\nfn: f.py\ninput: {via: push}\noutput: {from: input, to: stdout}\n"
    compiled = compile_file(str(tmp_path / "a.pipo"), home=Home(f"{tmp_path}/home"), source=source)
    assert [each.code for each in compiled.diagnostics] == ["P014"]
