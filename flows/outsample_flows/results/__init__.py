"""What a run reports, as plain values and in words."""
