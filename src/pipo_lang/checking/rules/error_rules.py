"""Rules about the ordered `rules` of an error policy: each must be able to decide something."""

import math
from collections.abc import Iterator

from pipo_lang.checking.findings import Finding
from pipo_lang.checking.hooks import policies_of, rules_of
from pipo_lang.checking.subject import Subject
from pipo_lang.model.policies import RULE_MAX_DELAY, ErrorRule
from pipo_lang.values import duration_ms

_WAIT_KEYS = ("backoff", "delay", "max_delay", "multiplier", "jitter")


def decide_in_one_way(subject: Subject) -> Iterator[Finding]:
    for path, rule in rules_of(subject.pipeline):
        if not (rule.use or rule.retry or rule.then):
            hint = "add 'retry' (1 or more), 'then' or 'use', or remove the rule"
            yield Finding("P077", path, "this rule never decides anything", hint=hint)
        for key in ("retry", "then"):
            if rule.use and getattr(rule, key) is not None:
                message = f"a rule with 'use' cannot have '{key}' too"
                hint = f"move '{key}' to the next rule, which is asked if the function gives null"
                yield Finding("P078", (*path, key), message, hint=hint, at="key")


def are_reached(subject: Subject) -> Iterator[Finding]:
    for path, policy, _ in policies_of(subject.pipeline):
        ended: set[str | None] = set()  # each `when` whose failures are all decided by now
        retried: dict[str | None, float] = {}
        for index, rule in enumerate(policy.rules or ()):
            covering = {None, rule.when}
            if covering & ended:
                message = "an earlier rule decides every failure that this one is for"
                hint = "move this rule up, or narrow the earlier one with 'when'"
                yield Finding("P079", (*path, "rules", index), message, hint=hint)
            elif not (rule.then or rule.use) and any(
                0 < _retries(rule) <= retried.get(when, 0) for when in covering
            ):
                message = "an earlier rule uses up these retries, since all rules share one count"
                hint = "move this rule up and give it a 'then', or raise its 'retry'"
                yield Finding("P079", (*path, "rules", index), message, hint=hint)
            if rule.then:
                ended.add(rule.when)
            retried[rule.when] = max(retried.get(rule.when, 0), _retries(rule))
        # The top level's plain fields also serve steps that have rules of their own.
        for key in ("retry", "then") if None in ended and path != ("errors",) else ():
            if getattr(policy, key) is not None:
                message = f"a rule decides every failure, so this '{key}' is never used"
                hint = "remove it, or narrow that rule with 'when'"
                yield Finding("P079", (*path, key), message, hint=hint, at="key")


def waits_take_effect(subject: Subject) -> Iterator[Finding]:
    for path, rule in rules_of(subject.pipeline):
        for key, why, hint in _idle_settings(rule):
            yield Finding("P080", (*path, key), f"'{key}' {why}", hint=hint, at="key")


def multipliers_have_growing_waits(subject: Subject) -> Iterator[Finding]:
    errors, hooks = subject.pipeline.errors, list(policies_of(subject.pipeline))
    for path, policy, _ in hooks:
        served = [hook.policy for hook in hooks] if path == ("errors",) else [policy]
        if policy.multiplier and all(
            (p.backoff or errors.backoff) != "exponential" for p in served
        ):
            message, hint = "'multiplier' does nothing to a fixed wait", "add backoff: exponential"
            yield Finding("P080", (*path, "multiplier"), message, hint=hint, at="key")


def _retries(rule: ErrorRule) -> float:
    return math.inf if rule.retry == "forever" else rule.retry or 0


def _idle_settings(rule: ErrorRule) -> Iterator[tuple[str, str, str]]:
    if not rule.retry:
        for key in _WAIT_KEYS:
            if (rule.then or rule.use) and getattr(rule, key) is not None:
                yield key, "does nothing in a rule without 'retry'", "remove it"
        return
    if rule.multiplier and rule.backoff == "fixed":
        yield "multiplier", "does nothing to a fixed wait", "remove it, or remove 'backoff'"
    longest = rule.max_delay or RULE_MAX_DELAY
    if rule.delay and duration_ms(rule.delay) > duration_ms(longest):
        yield "delay", f"is cut to this rule's max_delay, {longest}", "set a longer 'max_delay'"
