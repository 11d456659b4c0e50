import pytest

from pipo_lang.errors import PipoError
from pipo_runner.operations.validation import read_arguments

PACKET = {"key": "k", "data": None, "upstream": {"packet_id": "p", "depth": 1}}


@pytest.mark.parametrize("form", [PACKET, {"packets": [PACKET]}])
def test_both_forms_give_a_list(form):
    assert read_arguments("deliver", {"from": "a", **form}).packets == [PACKET]


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"key": "k", "upstream": PACKET["upstream"]},
        {"packets": [PACKET], **PACKET},
        *({"packets": each} for each in ([], PACKET, [PACKET] * 2049, [None], ["key"], [[]])),
        {"packets": [PACKET | {"key": ""}]},
        *(PACKET | {"upstream": {"packet_id": "p", "depth": d}} for d in (-1, True, "1", None)),
        PACKET | {"from": "../a"},
    ],
)
def test_anything_else_is_a_bad_request(form):
    with pytest.raises(PipoError) as refusal:
        read_arguments("deliver", {"from": "a", **form})
    assert refusal.value.code == "bad_request"
