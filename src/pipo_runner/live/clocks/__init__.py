"""What a runner does by the clock: its lifetime, noticing a jam, and housekeeping."""
