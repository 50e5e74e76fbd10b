"""All that speaks to MLflow: runs, trials, registered versions, their files and the UI."""
