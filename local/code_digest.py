"""Print checksums of what some Python and shell code does, ignoring its documentation.

A Python file counts together with every module of gvts that it imports, directly or not. Comments, docstrings and
help do not count, so editing them redoes no step of a recipe.
Usage: code_digest.py "PATH ..." "PATH ..."   (one line for each group of paths, which are relative to the checkout)
"""

import ast
import hashlib
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@cache
def parse_python(path: Path) -> tuple[str, list[Path]]:
    """Return the file's logic, and the files of gvts that it imports."""
    tree = ast.parse(path.read_bytes())
    modules = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                modules += ["gvts.api" if alias.name == "gvts" else alias.name for alias in aliases]
            case ast.ImportFrom(module=str(module), names=aliases):
                modules += [module, *(f"{module}.{alias.name}" for alias in aliases)]
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() if ast.get_docstring(node) is not None:
                del node.body[0]
            case ast.Call(func=ast.Name("make_option")):
                del node.args[1:2]
            case ast.Call(func=ast.Name("Tool")):  # Its function and its groups of options.
                node.args = node.args[:1] + node.args[3:4]
                node.keywords = []
            case ast.Constant(str(text)) if path.parent.name == "cli" and " " in text:
                node.value = " "
    files = (ROOT / f"{module.replace('.', '/')}.py" for module in modules if module.startswith("gvts."))
    return ast.dump(tree), [file for file in files if file.is_file() and file.name != "version.py"]


def dump_shell_logic(path: Path) -> str:
    lines = (line.strip() for line in path.read_text().splitlines())
    return "\n".join(line for line in lines if line and not line.startswith("#"))


def compute_digest(paths: list[Path]) -> str:
    logic: dict[Path, str] = {}
    while paths:
        if (path := paths.pop()).suffix != ".py":
            logic[path] = dump_shell_logic(path)
        elif path not in logic:
            logic[path], imported_paths = parse_python(path)
            paths += imported_paths
    return hashlib.sha256("".join(logic[path] for path in sorted(logic)).encode()).hexdigest()


if __name__ == "__main__":
    for group in sys.argv[1:]:
        print(compute_digest([ROOT / name for name in group.split()]))
