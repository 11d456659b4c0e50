import json

import pytest

from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.file.manifest import FileSettings
from pipo_connectors.file.output import FileOutput
from pipo_connectors.outputs import Write

# Equal records: only their place in the file can tell them apart.
WRITES = [Write(f"P{n}", "out", {"text": "é\nx"}) for n in range(3)]


def output_in(folder, format):
    granted = Folder(
        base=str(folder), files={str(folder / "out")}, roots=[], protected=[], writable=True
    )
    return FileOutput(FileSettings(path="out", format=format), [], folder=granted)


def write(output, writes):
    intents = []
    output.write(writes, intents.append)
    return intents[0]


def recover_and_finish(output, intent):
    if rest := WRITES[len(output.recover(WRITES, intent)) :]:
        write(output, rest)


@pytest.mark.parametrize("padding", [b"", b"\0"], ids=["killed", "power cut"])
@pytest.mark.parametrize("earlier", [0, 1])
@pytest.mark.parametrize("format", ["jsonl", "csv", "text"])
def test_an_append_torn_at_any_byte_ends_up_whole(tmp_path, format, earlier, padding):
    output, file = output_in(tmp_path, format), tmp_path / "out"
    if earlier:
        write(output, WRITES[:1])
    intent = write(output, WRITES)
    whole = file.read_bytes()

    for cut in range(intent["layout"]["offset"], len(whole) + 1):
        file.write_bytes(whole[:cut] + padding * (len(whole) - cut))
        recover_and_finish(output, intent)
        assert file.read_bytes() == whole, cut


@pytest.mark.parametrize("renamed", [False, True])
def test_an_array_is_completed_whether_or_not_the_rename_happened(tmp_path, renamed):
    output, file = output_in(tmp_path, "json"), tmp_path / "out"
    write(output, WRITES[:1])
    before = file.read_bytes()
    intent = write(output, WRITES)
    whole = file.read_bytes()

    file.write_bytes(whole if renamed else before)
    recover_and_finish(output, intent)
    assert file.read_bytes() == whole


def test_recovery_never_cuts_what_another_program_wrote(tmp_path):
    output, file = output_in(tmp_path, "text"), tmp_path / "out"
    intent = write(output, WRITES)
    whole = file.read_bytes()

    file.write_bytes(b"theirs")
    recover_and_finish(output, intent)
    assert file.read_bytes() == b"theirs\n" + whole


def test_records_are_recognised_even_if_their_packets_cannot_be_restored(tmp_path):
    output = output_in(tmp_path, "text")
    assert len(output.recover([None, *WRITES[1:]], write(output, WRITES))) == 3


@pytest.mark.parametrize("replayed", [{0}, {1}, {3}, {0, 1}, {0, 2}, {1, 3}], ids=str)
@pytest.mark.parametrize("format", ["jsonl", "csv", "text"])
def test_a_torn_group_of_skipped_and_new_writes_ends_up_whole(tmp_path, format, replayed):
    output, file = output_in(tmp_path, format), tmp_path / "out"
    group = [Write(f"P{n}", "out", {"text": f"é\n{n}"}) for n in range(4)]
    for place in replayed:
        (group[place].earlier,) = output.write([group[place]], lambda intent: None)
    intents = []
    expected = output.write(group, lambda intent: intents.append(json.dumps(intent)))
    intent, whole = json.loads(intents[0]), file.read_bytes()
    assert {n for n, each in enumerate(expected) if "skipped" in each.result} == replayed

    for cut in range(intent["layout"]["offset"], len(whole) + 1):
        file.write_bytes(whole[:cut])
        written = output.recover(group, intent)
        if rest := group[len(written) :]:
            written += output.write(rest, lambda intent: None)
        assert (file.read_bytes(), written) == (whole, expected), cut
