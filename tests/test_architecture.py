"""The package's structure, as docs/contributing.md describes it."""

import ast
import re
import shutil
import sys
from pathlib import Path

from support import ROOT, add_noise, compute_distance, read_ark, read_code_blocks, run_shell, write_wav_scp

import gvts

# A module may import from its own layer's package, and from any earlier layer.
LAYERS = [
    {"errors", "version"},
    {"arrays", "eta", "jit", "options"},
    {"fast_math", "files"},
    {"audio"},
    {"features"},
    {"model"},
    {"enhancers"},
    {"front_end"},
    {"resolution"},
    {"stream", "training", "kaldi"},
    {"api"},
    {"lhotse", "experiments", "__init__"},
    {"cli"},
    {"__main__"},
]


def test_imports_point_one_way():
    ranks = {name: rank for rank, names in enumerate(LAYERS) for name in names}
    for path in (ROOT / "gvts").rglob("*.py"):
        importer = path.relative_to(ROOT / "gvts").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("gvts."):
                imported = node.module.split(".")[1]
                assert imported == importer or ranks[imported] < ranks[importer], f"{path} imports {node.module}"
                assert (importer, imported) != ("experiments", "training"), path


def test_documented_enhancer_needs_one_file_and_one_line(samples):
    shutil.copytree(ROOT / "gvts", "gvts")
    source, registration = read_code_blocks("contributing", "Add an enhancer", "python")
    Path("gvts/enhancers/subtraction.py").write_text(source)
    with open("gvts/enhancers/registry.py", "a") as registry:
        registry.write(registration)
    noisy = add_noise(samples)
    audio = write_wav_scp({"u": noisy})
    (command,) = read_code_blocks("contributing", "Add an enhancer", "sh")
    run_shell(re.sub(r"^gvts", f"{sys.executable} -m gvts", command).replace("scp:wav.scp", audio))
    clean, plain = (gvts.compute_fbank(audio, 16000) for audio in (samples, noisy))
    assert compute_distance(read_ark("feats.ark")["u"], clean) < compute_distance(plain, clean)
