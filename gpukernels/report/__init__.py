"""Results, presented to people."""
