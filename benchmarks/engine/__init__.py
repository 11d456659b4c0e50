"""The engine: the intake job through its gateway, and a fleet of idle pipelines."""
