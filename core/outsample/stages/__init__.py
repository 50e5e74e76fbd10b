"""The five stages, each one plain function: load, split, search, fit, evaluate."""
