"""Cells as people write them, turned into numbers, dates, categories and text."""
