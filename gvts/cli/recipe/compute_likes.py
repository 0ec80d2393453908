"""gvts recipe compute-likes: an acoustic model's log likelihoods, for Kaldi's decoders to search."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gvts.arrays import Array
from gvts.cli.entry_loop import EntryLoop
from gvts.cli.reading import ReadOptions
from gvts.cli.tool import define_tool
from gvts.errors import require, require_extra
from gvts.experiments.gmm_likelihoods import AcousticGmm
from gvts.files.inputs import open_input
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine
from gvts.kaldi.tables import Specifier, TableWriter, read_matrices
from gvts.options import Options, make_option


@dataclass(frozen=True)
class BackEndOptions(Options):
    back_end: str = make_option("gmm", "Kaldi's GMM-HMM as text, or a model from train-tdnn", choices=("gmm", "tdnn"))


def _load_model(content: bytes, kind: str) -> tuple[Callable[[Array], Array], int]:
    """The model, and the columns that it takes."""
    if kind == "gmm":
        return (gmms := AcousticGmm(content)), gmms.columns
    with require_extra("train"):
        from gvts.training.tdnn import Tdnn

    return (network := Tdnn.from_bytes(content)).compute_likelihoods, network.columns


@define_tool("<model> <feats-rspecifier> <likes-wspecifier>", BackEndOptions)
def run(line: CommandLine) -> None:
    """Example: 'gmm-copy --binary=false final.mdl - |' ark:feats.ark ark:-"""
    with open_input(line.arguments[0]) as stream:
        model, columns = _load_model(stream.read(), BackEndOptions.from_values(line.user_options).back_end)

    def score(_: str, features: Array) -> Array:
        require(features.shape[1] == columns, f"the features have {features.shape[1]} columns, expected {columns}")
        require(len(features) and np.isfinite(features).all(), "the features are empty, or have NaN or infinite values")
        return model(features)

    with Outputs() as outputs:
        writer = TableWriter(line.arguments[2], outputs)
        entries = read_matrices(Specifier.parse(line.arguments[1]))
        for key, likelihoods in EntryLoop(line.arguments[1], ReadOptions()).map(score, entries):
            writer.write(key, likelihoods)
