"""A group of commands whose `list` may be left out."""

import click

__all__ = ["ListingByDefault"]


class ListingByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_left_out = not (ctx.resilient_parsing or (args and self._is_its_own(ctx, args[0])))
        return super().parse_args(ctx, ["list", *args] if is_left_out else args)

    def _is_its_own(self, ctx: click.Context, word: str) -> bool:
        if word in (*self.commands, *ctx.help_option_names):
            return True
        # Where `list` takes no argument, any other word is a mistyped command.
        takes_one = any(isinstance(each, click.Argument) for each in self.commands["list"].params)
        return not (takes_one or word.startswith("-"))
