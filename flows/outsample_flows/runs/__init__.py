"""A run from its journal to MLflow and after: delivery, recovery, reproduction and pruning."""
