"""Each domain is whole in its folder, so the rest works without it."""

import os
import shutil
import subprocess
import sys

import pytest

DOMAINS = ["finance", "forecasting", "clustering", "images", "text", "paths", "amortized"]
LIST_PARTS = """
from outsample.registry import Registry

registry = Registry()
assert not registry.skipped, registry.skipped
for entry in registry:
    print(type(entry.part).__module__, entry.part.name)
"""


@pytest.mark.parametrize("domain", DOMAINS)
def test_deleting_a_domain_and_its_line_leaves_the_other_parts(domain, root, registry, tmp_path):
    copy = shutil.copytree(root / "plugins" / "outsample_plugins", tmp_path / "outsample_plugins")
    shutil.rmtree(copy / domain)
    builtin = copy / "builtin.py"
    builtin.write_text(builtin.read_text().replace(f'    "{domain}",\n', ""))
    # Imports that wait inside functions would not fail below.
    assert not [p for p in copy.rglob("*.py") if f"outsample_plugins.{domain}" in p.read_text()]

    path = os.pathsep.join([str(tmp_path), str(root / "core")])
    command, environment = [sys.executable, "-c", LIST_PARTS], os.environ | {"PYTHONPATH": path}
    left = subprocess.check_output(command, env=environment, text=True).splitlines()
    parts = [f"{type(entry.part).__module__} {entry.part.name}" for entry in registry]
    assert left == [part for part in parts if not part.startswith(f"outsample_plugins.{domain}.")]
    assert len(left) < len(parts)
