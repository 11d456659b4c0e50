"""What the journal and features suites share: variants of the intake job, and a live runner."""
