"""The handlers of the operations table, for a runner that is up."""
