"""Check, test and save what an agent writes, before anyone has approved it."""
