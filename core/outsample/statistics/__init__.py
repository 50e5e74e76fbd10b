"""How far a measured loss may be off: intervals, optimism and paired comparisons."""
