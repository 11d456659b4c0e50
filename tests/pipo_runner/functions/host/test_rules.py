"""Rule functions, and what a thrown error tells the rules."""

import pytest

from tests.support.function_host import hosting, javascript, python

MODULES = {
    "javascript": javascript(
        """
        exports.echo = (...all) => all;
        exports.later = async (error) => (await sleep(1), { retry_after: error.retry_after });
        exports.silent = () => {};
        exports.silent_later = async () => {};
        exports.broken = (error, data, meta) => { throw new RangeError("no"); };
        class Refused extends PermanentError { status = 429; retry_after = 1.5; }
        const group = (...errors) => new AggregateError(errors, "several");
        exports.one = () => { throw group(group(new Refused("no"))); };
        exports.two = () => { throw group(group(new Refused("a"), new Refused("b"))); };
        exports.odd = () => { throw Object.assign(new Error(), {status: "x", retry_after: NaN}); };
        """
    ),
    "python": python(
        """
        import trio
        from pipo_runner.functions.errors import PermanentError
        def echo(*all): return all
        async def later(error, data, meta):
            await trio.sleep(0.001)
            return {"retry_after": error["retry_after"]}
        def silent(error, data, meta): pass
        async def silent_later(error, data, meta): pass
        class RangeError(Exception): pass
        def broken(error, data, meta): raise RangeError("no")
        class Refused(PermanentError): status, retry_after = 429, 1.5
        def group(*errors): return ExceptionGroup("several", errors)
        def one(data, meta): raise group(group(Refused("no")))
        def two(data, meta): raise group(group(Refused("a"), Refused("b")))
        class Odd(Exception): status, retry_after = "x", float("nan")
        def odd(data, meta): raise Odd
        """
    ),
}
ERROR = {"type": "status", "retry_after": 2}


@pytest.fixture(params=MODULES)
def module(request):
    return MODULES[request.param]


async def test_a_rule_gets_the_error_first_and_may_return_nothing(module):
    names = ["echo", "later", "silent", "silent_later", "broken"]
    async with hosting(module) as caller:
        calls = [(100 + n, name, ERROR, 2**60, {"node": "n"}) for n, name in enumerate(names)]
        caller.host.submit_rules(calls)
        assert await caller.call("echo", 1) == [1, {"node": "n"}]
        *results, error = [await caller.answer(call[0]) for call in calls]
    assert results == [[ERROR, 2**60, {"node": "n"}], {"retry_after": 2}, None, None]
    assert (error.type, error.message) == ("RangeError", "no")


async def test_only_a_group_of_one_is_unwrapped(module):
    async with hosting(module) as caller:
        one, two = await caller.call_all(("one", None), ("two", None))
    assert (one.types[:2], one.message, one.permanent) == (
        ["Refused", "PermanentError"],
        "no",
        True,
    )
    group = {"javascript": "AggregateError", "python": "ExceptionGroup"}[module["language"]]
    assert (two.type, two.permanent) == (group, False)


async def test_an_error_keeps_its_status_and_wait_if_they_are_numbers(module):
    async with hosting(module) as caller:
        errors = await caller.call_all(("one", None), ("odd", None))
    assert [(each.status, each.retry_after) for each in errors] == [(429, 1.5), (None, None)]
