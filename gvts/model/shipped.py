"""Finding a model: a file, or a shipped model by its name."""

import os
from functools import cache, lru_cache
from pathlib import Path

from gvts.errors import require
from gvts.model.clean_model import CleanModel
from gvts.model.file import read_model

DEFAULT_MODEL, DEFAULT_LIVE_MODEL = "base-3", "live-2"
GVTS_MODELS: dict[float, str] = {16000: "gmm16k-1", 8000: "gmm8k-1"}  # With the paper's settings, by sample rate
# None may ever change.
SHIPPED_MODELS = *GVTS_MODELS.values(), DEFAULT_MODEL, DEFAULT_LIVE_MODEL, "fast-1", "base-2", "base-1", "live-1"

type ModelReference = CleanModel | str | os.PathLike[str] | None


@cache
def load_shipped_model(name: str = DEFAULT_MODEL) -> CleanModel:
    return read_model(Path(__file__).with_name("shipped_models") / f"{name}.gvts")


def load_model(path: str | os.PathLike[str]) -> CleanModel:
    is_shipped = path in SHIPPED_MODELS and not os.path.lexists(path)
    return load_shipped_model(str(path)) if is_shipped else read_model(Path(path))


@lru_cache(maxsize=4)
def _load_cached_model(path: str, *file_stamp: int) -> CleanModel:
    return load_model(path)


def resolve_model(model: ModelReference, default: str = DEFAULT_MODEL) -> CleanModel:
    """A file is read again only if it has changed."""
    if isinstance(model, CleanModel):
        return model
    require(model is None or isinstance(model, str | os.PathLike), "the model must be a CleanModel or a path")
    if model and os.path.isfile(model):
        status = os.stat(model)
        return _load_cached_model(os.fspath(model), status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)
    return load_model(model) if model else load_shipped_model(default)
