"""The package's structure, as docs/contributing.md describes it."""

import ast
import re
import shutil
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from support import ROOT, add_noise, compute_distance, read_ark, read_code_blocks, run_shell, write_wav_scp

import gvts

# A module may import from its own layer's package, and from any earlier layer.
LAYERS = [
    {"errors", "version", "cpus"},
    {"jit_cache"},
    {"arrays", "progress", "jit", "options"},
    {"fast_math", "files"},
    {"audio"},
    {"features"},
    {"model", "dereverberation"},
    {"enhancers"},
    {"front_end", "multichannel"},
    {"resolution"},
    {"stream", "training", "kaldi"},
    {"api"},
    {"lhotse", "experiments", "__init__"},
    {"cli"},
    {"__main__"},
]


def list_imports():
    """The modules of gvts that each one imports, at any depth of its code."""
    paths = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in (ROOT / "gvts").rglob("*.py")}
    imports = {}
    for module, path in paths.items():
        names = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                names |= {"gvts.api" if alias.name == "gvts" else alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        imports[module] = names & paths.keys()
    return imports


def test_imports_point_one_way():
    ranks = {name: rank for rank, names in enumerate(LAYERS) for name in names}
    for module, names in list_imports().items():
        for name in names:
            importer, imported = module.split(".")[1], name.split(".")[1]
            assert imported == importer or ranks[imported] < ranks[importer], f"{module} imports {name}"
            assert (importer, imported) != ("experiments", "training"), module


def test_imports_have_no_cycle():
    imports = list_imports()
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


@pytest.mark.parametrize(
    ("package", "expected"),
    [
        ("gvts.model.format2", {"gvts.model.clean_model"}),
        ("gvts.multichannel", {"gvts.api", "gvts.cli.beamform.job"}),
        ("gvts.enhancers.hmm", {"gvts.enhancers.registry", "gvts.training.speech_hmm"}),
    ],
)
def test_optional_parts_are_behind_one_import(package, expected):
    """For hmm, there is one to run it and one to train it."""
    outside = {module: names for module, names in list_imports().items() if not module.startswith(package)}
    assert {module for module, names in outside.items() if any(name.startswith(package) for name in names)} == expected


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
