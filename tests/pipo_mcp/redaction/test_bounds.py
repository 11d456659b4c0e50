"""Past its limits, redaction withholds a text and never shows it as it is."""

import pytest

from pipo_mcp.redaction.redacting import REDACTED, WITHHELD
from tests.pipo_mcp.redaction.test_redacting import EMAIL, ID, letter, message_of, redact


def test_beyond_a_thousand_packets_the_rest_are_withheld():
    ids = [f"{ID[:-4]}{n:04}" for n in range(1001)]
    stored = {id: [{"x": EMAIL}] for id in ids}
    shown = redact([letter(EMAIL, id) for id in ids], "x", stored=stored)
    messages = [each["error"]["message"] for each in shown]
    assert (messages.count(REDACTED), messages.count(WITHHELD)) == (1000, 1)


@pytest.mark.parametrize(("count", "expected"), [(10_000, REDACTED), (10_001, WITHHELD)])
def test_beyond_ten_thousand_values_a_text_is_withheld(count, expected):
    values = [f"v{n:05}" for n in range(count)]
    assert message_of(values, values[-1]) == expected
