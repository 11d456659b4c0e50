"""The tools: what each takes and gives, and how an answer is made fit for an agent."""
