import pytest

from pipo_lang.expressions.parser import parse
from pipo_lang.model.pipeline import ErrorPolicy
from pipo_runner.flow.policy import Failure, Policy, Retries, policy_from

FAILURE = Failure("node.failed", "no")


@pytest.mark.parametrize(
    ("multiplier", "waits"), [(1, [1000] * 5), (2, [1000, 2000, 4000, 8000, 10_000])]
)
def test_waits_grow_up_to_the_cap_and_then_end(multiplier, waits):
    retries = Retries(most=5, multiplier=multiplier, max_delay=10_000)
    assert [retries.wait_after(n, FAILURE, seed="") for n in range(1, 7)] == [*waits, None]


def test_a_step_overrides_the_defaults_field_by_field():
    defaults = ErrorPolicy(retry=3, delay="2s", backoff="exponential")
    own = ErrorPolicy(retry=0, then="drop")
    assert policy_from(own, defaults, parse=parse) == Policy(
        retries=Retries(most=0, delay=2000, multiplier=2), then="drop"
    )
