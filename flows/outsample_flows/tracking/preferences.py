"""What a browser's MLflow UI begins with. It reads these from the browser's storage alone."""

import json

from mlflow import MlflowClient

from outsample_flows.tracking.pages import RUNS_VIEW
from outsample_flows.tracking.store import our_experiments

SCRIPT = """<script>
for (const [key, value] of Object.entries({}))
  if (localStorage.getItem(key) === null) localStorage.setItem(key, JSON.stringify(value));
</script></head>"""


def with_preferences(client: MlflowClient, page: bytes) -> bytes:
    """The UI's page, with a script that sets those which the user has not."""
    preferences: dict[str, object] = {
        "mlflow.workflowType_v1": "machine_learning",  # or a name opens on an empty GenAI page
        "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": True,  # its panel would hide columns
    }
    for experiment in our_experiments(client):
        scope = f'ExperimentPage-["{experiment.experiment_id}"]'
        preferences[f"MLflowLocalStorage-1.1-{scope}-ReactComponentState"] = RUNS_VIEW
    return page.replace(b"</head>", SCRIPT.format(json.dumps(preferences)).encode(), 1)
