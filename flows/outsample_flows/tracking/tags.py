"""The tags and the alias by which runs and versions are found."""

PARENT = "mlflow.parentRunId"
JOURNAL = "outsample.journal"
"""Of parent runs alone: the name of the journal's folder."""
HOME = "outsample.home"
"""Of parent runs: where the home was when it last worked on the run."""
FLOW_RUN = "prefect.flow_run_id"
CHAMPION = "champion"
