"""What a schema or a module of functions starts as."""

from pipo_lang.values import write_json_indented

__all__ = ["ANSWER_SCHEMA", "PACKET_SCHEMA", "function_stub"]

ANSWER_SCHEMA = (
    write_json_indented(
        {"type": "object", "properties": {"result": {"type": "string"}}, "required": ["result"]}
    )
    + "\n"
)
# It requires nothing, so that an input turns no packet away before its author has filled it in.
PACKET_SCHEMA = write_json_indented({"properties": {}}) + "\n"


def function_stub(name: str, *, module: str) -> str:
    """A function that passes its data on, in the language of `module`."""
    if module.endswith(".py"):
        return f"def {name}(data, meta):\n    return data\n"
    parameters = "data: any, meta: any" if module.endswith("ts") else "data, meta"
    return f"export function {name}({parameters}) {{\n  return data;\n}}\n"
