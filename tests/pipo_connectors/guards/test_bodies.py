import json
from urllib.parse import parse_qsl
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipo_connectors.catalog import CATALOG
from pipo_connectors.failures import StepError
from tests.support.rendering import rendered

JSON, FORM = "application/json", "application/x-www-form-urlencoded"


def body(type, template, data, **variables):
    block = {"url": "https://a.test", "headers": {"Content-type": type}, "body": template}
    return rendered(CATALOG.outputs["http"], block, data, **variables)["body"]


@settings(max_examples=50, deadline=None)
@given(st.text('a"\\\n,:{}&=+% é'))
def test_any_text_arrives_as_one_value(text):
    template = r'{"a": "\"${data}\\", "b": ${data}, "c": ${json(data)}, "d": "${json(data)}"}'
    sent = json.loads(body(JSON, template, text))
    assert sent | {"d": json.loads(sent["d"])} == {"a": f'"{text}\\'} | dict.fromkeys("bcd", text)
    assert parse_qsl(body(FORM, "a=${data}&b=1", text), True) == [("a", text), ("b", "1")]


@pytest.mark.parametrize("text", ["R&D <b>", "]]><b/>", "]]"])
def test_text_arrives_whole_within_cdata_and_after_it(text):
    sent = ElementTree.fromstring(body("text/xml", "<a><![CDATA[${data}>]]>${data}</a>", text))
    assert (sent.text, len(sent)) == (f"{text}>{text}", 0)


@pytest.mark.parametrize(
    ("type", "template", "data", "expected"),
    [
        (JSON, "${json(data)}", {"a": '"'}, r'{"a":"\""}'),
        (JSON, "${data}\n", '{"a": 1}', '{"a": 1}\n'),
        (JSON, "[${data.n}, ${data.t}, ${data.no}]", {"n": 1, "t": "2.5"}, "[1, 2.5, null]"),
        (JSON, "[${data}]", {"a": None}, '[{"a":null}]'),
        (JSON, "[${data}]", "{}", '["{}"]'),
        ("${env.TYPE}", '"${data}"', '"', r'"\""'),
        ("text/xml; charset=utf-8", "<a>${data}</a>", "<", "<a>&lt;</a>"),
        ("text/xml", "${data}\n", "<a>1</a>", "<a>1</a>\n"),
        ("text/plain", 'a "${data}"', '"&<', 'a ""&<"'),
    ],
)
def test_the_type_and_the_place_decide(type, template, data, expected):
    assert body(type, template, data, env={"TYPE": JSON}) == expected


@pytest.mark.parametrize(
    ("type", "template", "data"),
    [
        (JSON, r'"\${data}"', '"'),
        (JSON, "[${json(1) + data}]", ",2"),
        ("multipart/form-data; boundary=b", "--b\n\n${data}\n--b--", "\n--b\n"),
    ],
)
def test_what_cannot_be_escaped_is_refused(type, template, data):
    with pytest.raises(StepError, match="packet data in the body"):
        body(type, template, data)
