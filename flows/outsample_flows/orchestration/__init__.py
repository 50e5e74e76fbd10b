"""All that speaks to Prefect: its server, its settings, and a run's tasks and events."""
