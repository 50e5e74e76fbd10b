"""Rows and what is known of them: the dataset, its schema and each row's identity."""
