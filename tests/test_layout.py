"""Imports run one way: commands, then a paper's package, then what all share."""

import re
from pathlib import Path

LIBRARY = Path(__file__).parents[1] / "lib/surfpipe"
PAPERS = {"pocket", "impact", "foam", "wavesetup", "wavelet", "overtopping"}


def test_library_imports_no_command_and_no_other_paper():
    for path in LIBRARY.rglob("*.py"):
        modules = re.findall(r"(?m)^ *(?:from|import) ([\w.]+)", path.read_text())
        assert not {module.split(".")[0] for module in modules} & {"click", "surfpipe_tools", "tqdm"}, path
        papers = {module.split(".")[1] for module in modules if module.startswith("surfpipe.")} & PAPERS
        assert papers <= {path.relative_to(LIBRARY).parts[0]}, path
