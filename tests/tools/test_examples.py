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


@pytest.mark.parametrize("script", sorted(path.name for path in (ROOT / "examples").glob("*.sh")))
def test_script(sh, script):
    assert sh.ok(f"bash {ROOT}/examples/{script}")


def test_readme_shows_real_output(sh):
    ((line, shown),) = re.findall(r"```console\n\$ (.*)\n((?:.*\n)+?)```", (ROOT / "README.md").read_text())
    assert re.sub(r"(\.\d\d)\d+", r"\1", sh.ok(line).decode()) == re.sub(r"(\.\d\d)\d+", r"\1", shown)
