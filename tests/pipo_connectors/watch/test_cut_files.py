import csv
import io
import json
from contextlib import closing

from hypothesis import example, given
from hypothesis import strategies as st

from pipo_connectors.capabilities.open_file import OpenFile
from pipo_connectors.formats import FormatError
from pipo_connectors.watch.manifest import WatchSettings
from pipo_connectors.watch.parcels import Parcel
from pipo_connectors.watch.rows import parcels_of_rows
from pipo_connectors.watch.snapshot import Change
from pipo_runner.live.granting.tally import SpillingTally

CELLS = st.lists(st.text('a ,;"\n\ré😀', max_size=6), max_size=5)


@st.composite
def tables(draw):
    text = io.StringIO(draw(st.sampled_from(["", "Stock\n"])), newline="")
    text.seek(0, io.SEEK_END)
    writer = csv.writer(text, delimiter=draw(st.sampled_from(",;")))
    writer.writerows([("id", "note"), *enumerate(["a", "é", *draw(CELLS)])])
    return "a.csv", text.getvalue()


@st.composite
def json_lines(draw):
    ends = st.sampled_from(["\n", "\r\n", "\n  ", " \n\n", "\nbad\n"])
    rows = [json.dumps({"id": n, "a": a}, ensure_ascii=False) for n, a in enumerate(draw(CELLS))]
    return "a.jsonl", "".join(row + draw(ends) for row in rows)


def read(path, content, marks, *, stop_after=None):
    """The rows that are sent. Stopping keeps only the marks of the records up to there."""
    path.write_bytes(content)
    change = Change(path.name, marks.get(path.name), f"{len(content)} 1")
    settings, whole = WatchSettings(path="."), Parcel()
    with closing(OpenFile(io.FileIO(path), "")) as file:
        try:
            for parcel in parcels_of_rows(change, "", file, settings, marks, SpillingTally):
                whole.add(parcel)
        except FormatError:
            pass  # a beginning need not be a table
    for record in whole.records[:stop_after]:
        marks |= record.marks
    if stop_after is None:
        marks |= whole.marks
    return [record.data for record in whole.records[:stop_after]]


@given(
    file=tables() | json_lines(),
    encoding=st.sampled_from(["utf-8", "utf-16"]),
    cuts=st.lists(st.tuples(st.integers(0, 300), st.none() | st.integers(0, 3)), max_size=3),
)
@example(("a.csv", 'id,note\n1,ok\n2,"one\ntwo\nthree"\n3,ok\n4,ok\n'), "utf-8", [(27, None)])
@example(("a.jsonl", '{"a":1}\n{"a":2}\n  {"a":3}\n'), "utf-8", [(18, None)])
@example(("a.csv", "Stock\nid,note\n1,a\n2,b\n"), "utf-8", [(14, None)])
@example(("a.csv", "id,note\n1,é\n2,é\n"), "utf-8", [(16, None)])
def test_a_file_cut_anywhere_and_completed_gives_each_row_once(
    tmp_path_factory, file, encoding, cuts
):
    path, content = tmp_path_factory.getbasetemp() / file[0], file[1].encode(encoding)
    rows, marks, sent = read(path, content, {}), {}, []
    for end, stop_after in sorted(
        ((n % (len(content) + 1), s) for n, s in cuts), key=lambda c: c[0]
    ):
        sent += read(path, content[:end], marks, stop_after=stop_after)
    sent += read(path, content, marks)
    assert [row for row in sent if row in rows] == rows
