"""The commands, REST routes and MCP tools, on a usual home and on one of ten times its size."""
