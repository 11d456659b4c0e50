"""Let named queries share text: `{name}` in one stands for an earlier one."""

__all__ = ["with_fragments"]


def with_fragments(queries: dict[str, str]) -> dict[str, str]:
    whole: dict[str, str] = {}
    for name, text in queries.items():
        whole[name] = text.strip().removesuffix(";").format_map(whole)
    return whole
