"""Pipo for agents: MCP tools and resources, and the tokens that admit them."""
