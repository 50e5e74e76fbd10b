"""Rows in time: their order, periods and labels, and the inputs that their past gives."""
