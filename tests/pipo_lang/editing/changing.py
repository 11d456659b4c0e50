"""Random edits of a parsed file, as the builder makes them, and what JavaScript does to it."""

import copy
import re

VALUES = [
    None, True, 0, 1.5, 2**70, "", "no", "010", "text", "data.a > 1 && b", "${data.id}", "a: b # c",
    "two\nlines\n", "no end\n\n of line", " padded ", "é\u2028😀", "ends:", "a\n\n",
    [], {}, ["a", "b"], ["data.a > 1"], [{"when": "x", "retry": 1}, [{"a": []}]], {"k": {"j": 1}},
]  # fmt: skip


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from paths_in(value[step], (*path, step))


def at(value, path):
    for step in path:
        value = value[step]
    return value


def edit(value, random):
    """Change `value` in place. Gives the path of the entry that was there before, if any."""
    *parent, step = random.choice(list(paths_in(value))[1:] or [("pipo",)])
    holder, fresh = at(value, parent), copy.deepcopy(random.choice(VALUES))
    action = random.choice(["set", "add", "remove", "rename", "move"]) if holder else "add"
    if action == "set":
        old = holder[step]
        holder[step] = f"now {old}" if isinstance(old, str) and random.random() < 0.5 else fresh
    elif action == "remove":
        del holder[step]
    elif isinstance(holder, list):
        item = fresh if action == "add" else holder.pop(step)
        holder.insert(random.randint(0, len(holder)), item)
    else:
        items, name = list(holder.items()), f"new{random.randrange(10**6)}"
        if action == "rename":
            items = [(name if key == step else key, member) for key, member in items]
        else:
            item = (name, fresh) if action == "add" else items.pop(list(holder).index(step))
            items.insert(random.randint(0, len(items)), item)
        holder.clear()
        holder.update(items)
    return action, (*parent, step)


def through_javascript(value):
    if isinstance(value, list):
        return list(map(through_javascript, value))
    if not isinstance(value, dict):
        return value
    indexes = sorted((key for key in value if re.fullmatch("0|[1-9][0-9]{0,8}", key)), key=int)
    return {key: through_javascript(value[key]) for key in [*indexes, *value]}
