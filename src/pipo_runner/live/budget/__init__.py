"""What agent nodes spend, and the caps on it."""
