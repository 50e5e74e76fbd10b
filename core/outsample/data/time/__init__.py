"""Rows in time: their order and periods, purging, and the inputs that their past gives."""
