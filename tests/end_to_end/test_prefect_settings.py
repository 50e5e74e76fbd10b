"""Prefect's own settings say whether there is a server."""

import pytest

URL = "http://127.0.0.1:1/api"
PROFILES = f'active = "%s"\n[profiles.team]\nPREFECT_API_URL = "{URL}"\n[profiles.alone]\n'


def test_a_run_goes_to_the_server_of_the_active_profile(
    tmp_path, project_0_3_0, command_line_in, prefect_environment, prefect
):
    outsample = command_line_in(project_0_3_0(tmp_path / "project"))
    password = prefect_environment["PREFECT_API_AUTH_STRING"]
    profile = f'PREFECT_API_URL = "{prefect.url}"\nPREFECT_API_AUTH_STRING = "{password}"\n'
    (tmp_path / "profiles.toml").write_text(f'active = "team"\n[profiles.team]\n{profile}')
    flags = "--target", "price", "--hypothesis", "linear", "--trials", 1, "--workers", 0
    result = outsample.run("homes.csv", *flags, "--no-report", PREFECT_HOME=str(tmp_path))
    tags = outsample.mlflow.get_run(result["run_id"]).data.tags
    assert prefect.flow_run(tags["prefect.flow_run_id"])["state_type"] == "COMPLETED"
    assert not (outsample.folder / ".outsample" / "prefect").exists()


@pytest.mark.parametrize(
    ("file", "text", "variables", "expected"),
    [
        (".env", f"prefect_api_url={URL}", {}, URL),
        (".env", f"PREFECT_API_URL={URL}", {"PREFECT_API_URL": ""}, None),
        ("prefect.toml", f'api.url = "{URL}"', {}, URL),
        ("pyproject.toml", f'[tool.prefect.api]\nurl = "{URL}"', {}, URL),
        ("profiles.toml", PROFILES % "alone", {}, None),
        ("profiles.toml", PROFILES % "alone", {"PREFECT_PROFILE": "team"}, URL),
        ("elsewhere.toml", PROFILES % "team", {"PREFECT_PROFILES_PATH": "elsewhere.toml"}, URL),
    ],
)
def test_every_source_of_settings_counts(tmp_path, monkeypatch, file, text, variables, expected):
    import prefect.settings  # noqa: F401 - it must not be first imported under these settings

    from outsample_flows.orchestration.settings import external_api

    (tmp_path / file).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    for name, value in (variables | {"PREFECT_HOME": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    assert external_api() == expected
