"""Applying a stored model: finding it, answering rows in batches, and writing the answers."""
