"""What a table's values mean: decided once in training, and applied unchanged at prediction."""
