"""The layers are held by import-linter; this holds the names."""

import ast
from collections import defaultdict

from helpers import ROOT


def test_no_two_types_share_a_name():
    homes = defaultdict(list)
    for path in (ROOT / "dashcam_lpd").rglob("*.py"):
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path)
            elif isinstance(node, ast.Assign) and "TypeVar" not in ast.unparse(node.value):
                name = ast.unparse(node.targets[0])
                if name.isidentifier() and name[0].isupper() and not name.isupper():  # an alias
                    homes[name].append(path)
    assert {"Box", "Corners"} < homes.keys()
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
