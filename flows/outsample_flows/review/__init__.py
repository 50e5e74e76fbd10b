"""What a reviewer asks of a stored model: its figures on other rows, or another decision rule."""
