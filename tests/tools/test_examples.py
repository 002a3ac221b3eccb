"""Every example that users are shown runs."""

import re
from pathlib import Path

import pytest

from surfpipe_tools.manual import tools

ROOT = Path(__file__).parents[2]
# Each command's plain demo pipe has its own test.
EXAMPLES = [
    example
    for tool in tools()
    for verb in tool.verbs.values()
    for example in verb.examples
    if example != f"{tool.name} demo | {tool.name}"
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_help_example(sh, example):
    assert sh.ok(example) or any(sh.folder.iterdir())


SCRIPTS = sorted({path.name for path in (ROOT / "examples").glob("*.sh")} - {"overtopping-alert.sh"})


@pytest.mark.parametrize("script", SCRIPTS)
def test_script(sh, script):
    assert sh.ok(f"EPOCHS=1 bash {ROOT}/examples/{script}")


def test_alert_script_under_cron(sh):
    sh.ok("otop-label demo --out-dir . --clip 1s --seed 1; otop-train demo | otop-train --kind logistic -o site.npz")
    line = f"env -i PATH=$PATH bash {ROOT}/examples/overtopping-alert.sh site.npz hindcast.tab"
    result = sh(f"{line} --now 2025-03-01")
    assert (result.returncode, result.stderr, result.stdout.count(b"True") > 9) == (3, b"", True)
    assert "stale" in sh.error(line)


def test_readme_shows_real_output(sh):
    ((line, shown),) = re.findall(r"```console\n\$ (.*)\n((?:.*\n)+?)```", (ROOT / "README.md").read_text())
    assert re.sub(r"(\.\d\d)\d+", r"\1", sh.ok(line).decode()) == re.sub(r"(\.\d\d)\d+", r"\1", shown)
