"""What it takes to train one trial: its configuration, its fold jobs and their time."""
