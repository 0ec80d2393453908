"""Print one checksum of what some Python and shell code does, ignoring its documentation.

Comments, docstrings and help do not count, so editing them redoes no step of a recipe.
Usage: code_digest.py PATH...
"""

import ast
import hashlib
import sys
from pathlib import Path


def dump_python_logic(path: Path) -> str:
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        match node:
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() if ast.get_docstring(node) is not None:
                del node.body[0]
            case ast.Call(func=ast.Name("make_option")):
                del node.args[1:2]
            case ast.Call(func=ast.Name("Tool")):  # Its function and its groups of options.
                node.args, node.keywords = node.args[:1] + node.args[3:4], []
            case ast.Constant(str(text)) if path.parent.name == "cli" and " " in text:
                node.value = " "
    return ast.dump(tree)


def dump_shell_logic(path: Path) -> str:
    lines = (line.strip() for line in path.read_text().splitlines())
    return "\n".join(line for line in lines if line and not line.startswith("#"))


if __name__ == "__main__":
    digest = hashlib.sha256()
    for path in map(Path, sys.argv[1:]):
        for file in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
            digest.update((dump_python_logic if file.suffix == ".py" else dump_shell_logic)(file).encode())
    print(digest.hexdigest())
