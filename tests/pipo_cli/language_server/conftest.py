import pytest

from tests.support.editor import Editor


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("home"))
    yield editor
    assert editor.quit() == (0, "")


@pytest.fixture
def edit(editor, tmp_path):
    """Opens a text as a file of the test's folder, which is never saved."""
    buffers = []

    def open_(text):
        buffers.append(editor.open(tmp_path / f"unsaved é {len(buffers)}.pipo", text))
        return buffers[-1]

    yield open_
    for buffer in buffers:
        buffer.close()
