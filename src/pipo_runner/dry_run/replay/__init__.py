"""Take delivered packets through a proposed version again, and say which of them diverge."""
