"""Agents: how fast tools answer over MCP, and what a proposal's dry run costs."""
