"""What sources and the readers of columns share: plain frames, and the limits on their size."""
