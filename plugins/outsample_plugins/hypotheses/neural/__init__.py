"""Hypothesis classes on PyTorch. Files named `*_layers` import it, and are imported late."""
