"""Finding a system's graph, i-vector extractor and feature options where Kaldi and Vosk keep them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gvts.errors import GvtsError, require
from gvts.experiments.pretrained.acoustic_model import AcousticModel, list_search_roots
from gvts.features.encoders import OUTPUT_SETTINGS
from gvts.features.extractors import extract_features
from gvts.kaldi.config import parse_command_line


def _select_only_match(tiers: Iterable[list[Path]], description: str, flag: str) -> Path:
    """From the first list that is not empty. To guess among several could give a wrong result."""
    for paths in filter(None, tiers):
        require(len(paths) == 1, f"found more than one {description}: {', '.join(map(str, paths))}; choose by {flag}")
        return paths[0]
    raise GvtsError(f"found no {description}; name it with {flag}")


def _list_matches(directory: Path, *patterns: str) -> list[Path]:
    return sorted({path.parent for pattern in patterns for path in directory.glob(pattern)})


def _have_same_text(path: Path, expected: str) -> bool:
    """A missing file contradicts nothing."""
    return not expected or not path.is_file() or path.read_text().strip() == expected


def find_graph(model: AcousticModel) -> Path:
    """A chain recipe keeps its graph in the tree's directory, which lies beside the model's."""
    tiers = (
        _list_matches(model.directory, "HCL[Gr].fst", "graph*/HCL[Gr].fst"),
        _list_matches(model.directory.parent, "tree*/graph*/HCLG.fst", "graph/HCLG.fst"),
    )
    return _select_only_match(
        ([path for path in paths if _have_same_text(path / "num_pdfs", str(model.pdf_count))] for paths in tiers),
        f"graph directory for {model.directory}",
        "--graph",
    )


def find_extractor(model: AcousticModel) -> Path:
    id_path = model.directory / "final.ie.id"
    extractor_id = id_path.read_text().strip() if id_path.is_file() else ""
    tiers = [
        _list_matches(model.directory, "ivector*/final.ie"),
        *(_list_matches(root, "extractor*/final.ie", "*/extractor*/final.ie") for root in model.directory.parents[:2]),
    ]
    return _select_only_match(
        ([path for path in paths if _have_same_text(path / "final.ie.id", extractor_id)] for paths in tiers),
        f"i-vector extractor for {model.directory}",
        "--extractor",
    )


def get_feature_type(config: Path) -> str:
    return next((name for name in ("fbank", "plp") if name in config.name.lower()), "mfcc")


def read_feature_options(config: Path) -> dict[str, Any]:
    return parse_command_line([f"--config={config}"], [OUTPUT_SETTINGS[get_feature_type(config)]]).user_options


def compute_feature_dimension(config: Path) -> int:
    settings = OUTPUT_SETTINGS[get_feature_type(config)].from_values(read_feature_options(config))
    silence = np.zeros(settings.length, np.float32)
    return int(extract_features(silence, settings.sample_frequency, settings, "").shape[1])


def find_feature_config(model: AcousticModel) -> Path:
    """The nearest one whose features have the model's dimension."""
    directories = [model.directory, *(root / "conf" for root in list_search_roots(model.directory))]
    names = "mfcc.conf", "mfcc_hires.conf", "fbank.conf", "plp.conf"
    tiers = ([directory / name for name in names if (directory / name).is_file()] for directory in directories)
    return _select_only_match(
        ([path for path in paths if model.accepts_dimension(compute_feature_dimension(path))] for paths in tiers),
        f"feature config that fits {model.path}",
        "--feature-config",
    )
