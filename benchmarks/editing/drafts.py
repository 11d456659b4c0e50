"""A commented pipeline of any size, and edits whose diagnostics are known beforehand."""

from pathlib import Path

import attrs

from benchmarks.harness.failures import WrongResult

__all__ = ["Draft", "write_draft"]

_HEAD = """\
# Orders from the shop, priced and sorted in stages.
pipo: 1
name: orders
fn: ./orders.fn.ts
secrets:
  token: env:SHOP_TOKEN
errors: {retry: 2, backoff: exponential, delay: 500ms}

input:
  via: http
  with: {path: /orders}
  schema: ./order.schema.json
  validate:
    - data.total >= 0

nodes:
"""
_STAGE = """\
  # Stage N: large orders are reported before they go on.
  paidN:
    from: SOURCES
    filter: exists(data.customer) && data.total > N

  priceN:
    label: Price, stage N
    from: paidN
    transform: map
    with:
      data:
        id: ${data.id}
        customer: ${trim(data.customer)}
        total: ${data.total + N} # with this stage's fee
        note: "stage N of ${meta.packet_id}"

  sortN:
    from: priceN
    route:
      large: data.total > 10N
      small: else

  reportN:
    from: sortN.large
    tap: http
    with:
      method: POST
      url: https://shop.example.invalid/stages/N
      headers:
        Authorization: Bearer ${secrets.token}
      body: ${data}
    on_error: {retry: 3, delay: 2s, then: continue}

  tidyN:
    from: sortN.small
    transform: fn.tidy

"""
_TAIL = """\
output:
  from: SOURCES
  to: sqlite
  with: {path: ./orders.db, table: orders, create: true}
"""
_NODES_A_STAGE = 5


@attrs.frozen
class Draft:
    file: Path
    source: str
    stage: int  # the one that is edited

    def condition(self, edit: int) -> str:
        """New each time, so that no cache has seen it. Every other one reads an unknown name."""
        return f"{'date' if edit % 2 else 'data'}.total > {edit}.5"

    def edited(self, edit: int) -> str:
        old = f"exists(data.customer) && data.total > {self.stage}\n"
        return self.source.replace(old, f"{self.condition(edit)}\n")

    @property
    def line(self) -> int:
        """Of the edit, from 1."""
        return self.source[: self.source.index(f"  paid{self.stage}:")].count("\n") + 3

    def require(self, edit: int, found: list[tuple[str, int]]) -> None:
        """`found` is each diagnostic's code and line."""
        if found != [("P041", self.line)] * (edit % 2):
            raise WrongResult(f"edit {edit} of line {self.line} gave the diagnostics {found}")


def write_draft(folder: Path, nodes: int) -> Draft:
    stages, sources, parts = nodes // _NODES_A_STAGE, "input", [_HEAD]
    for stage in range(1, stages + 1):
        parts.append(_STAGE.replace("N", str(stage)).replace("SOURCES", sources))
        sources = f"[report{stage}, tidy{stage}]"
    source = "".join([*parts, _TAIL.replace("SOURCES", sources)])
    (file := folder / f"orders-{nodes}.pipo").write_text(source)
    (folder / "order.schema.json").write_text('{"type": "object", "required": ["id", "total"]}')
    (folder / "orders.fn.ts").write_text("export const tidy = (data: object) => ({ ...data });\n")
    return Draft(file, source, stages // 2)
