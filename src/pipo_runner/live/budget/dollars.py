"""An amount of money in words. It imports nothing, so that a command stays quick to start."""

__all__ = ["in_dollars"]


def in_dollars(amount: float) -> str:
    return f"${amount:,.2f}" if round(amount, 2) == round(amount, 4) else f"${amount:,.4f}"
