"""Finding a model's graph, i-vector extractor and feature options where Kaldi's recipes keep them."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

import gvts
from gvts.errors import GvtsError, require
from gvts.experiments.pretrained.acoustic_model import USE_OWN_SCRIPT, AcousticModel, list_search_roots
from gvts.experiments.pretrained.features import FeatureConfig
from gvts.kaldi.text import read_pairs

_OWN_CONFIG_DIRECTORY = Path(gvts.__file__).resolve().parents[1] / "conf"


def _select_only_match(tiers: Iterable[list[Path]], fits: Callable[[Path], bool], description: str, flag: str) -> Path:
    """From the first list with a path that fits. To guess among several could give a wrong result."""
    for paths in filter(None, (list(filter(fits, tier)) for tier in tiers)):
        require(len(paths) == 1, f"found more than one {description}: {', '.join(map(str, paths))}; choose by {flag}")
        return paths[0]
    raise GvtsError(f"found no {description}; name one with {flag}, or {USE_OWN_SCRIPT}")


def _list_matches(directory: Path, *patterns: str) -> list[Path]:
    return sorted({path.parent for pattern in patterns for path in directory.glob(pattern)})


def _read_phones(directory: Path) -> dict[str, str]:
    return {phone: index for phone, index in read_pairs(directory / "phones.txt") if not phone.startswith("#")}


def is_compatible_graph(graph: Path, model: AcousticModel) -> bool:
    """Kaldi's checks, in which a missing file contradicts nothing."""
    if (graph / "num_pdfs").is_file() and (graph / "num_pdfs").read_text().strip() != str(model.pdf_count):
        return False
    if (graph / "phones.txt").is_file() and (model.directory / "phones.txt").is_file():
        return _read_phones(graph) == _read_phones(model.directory)
    return True


def is_compatible_extractor(extractor: Path, model: AcousticModel) -> bool:
    """A model records the id of its extractor, which is the MD5 of final.ie unless the extractor has stored one."""
    if not (model.directory / "final.ie.id").is_file():
        return True
    if (extractor / "final.ie.id").is_file():
        extractor_id = (extractor / "final.ie.id").read_text().strip()
    else:
        extractor_id = hashlib.md5((extractor / "final.ie").read_bytes(), usedforsecurity=False).hexdigest()
    return extractor_id == (model.directory / "final.ie.id").read_text().strip()


def find_graph(model: AcousticModel) -> Path:
    """A chain recipe keeps its graph in the tree's directory, which lies beside the model's."""
    tiers = (
        _list_matches(model.directory, "HCLG.fst", "graph*/HCLG.fst"),
        _list_matches(model.directory.parent, "tree*/graph*/HCLG.fst", "graph/HCLG.fst"),
    )
    description = f"directory with an HCLG.fst for {model.directory}"
    return _select_only_match(tiers, lambda path: is_compatible_graph(path, model), description, "--graph")


def find_extractor(model: AcousticModel) -> Path:
    roots = model.directory.parents[:2]
    tiers = [_list_matches(root, "extractor*/final.ie", "*/extractor*/final.ie") for root in roots]
    description = f"i-vector extractor for {model.directory}"
    return _select_only_match(tiers, lambda path: is_compatible_extractor(path, model), description, "--extractor")


def find_feature_config(model: AcousticModel) -> Path:
    """The nearest one whose features have the model's dimension."""
    directories = [model.directory, *(root / "conf" for root in list_search_roots(model.directory))]
    directories = [directory for directory in directories if directory.resolve() != _OWN_CONFIG_DIRECTORY]
    names = "mfcc.conf", "mfcc_hires.conf", "fbank.conf", "plp.conf"
    tiers = ([directory / name for name in names if (directory / name).is_file()] for directory in directories)
    description = f"feature config that fits {model.path} without pitch"
    return _select_only_match(
        tiers, lambda path: model.accepts_dimension(FeatureConfig(path).dimension), description, "--feature-config"
    )
