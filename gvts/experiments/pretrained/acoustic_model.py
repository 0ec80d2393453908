"""A Kaldi acoustic model that the built-in decoder takes, with the options that are stored beside it."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gvts.errors import GvtsError, require
from gvts.kaldi.tables import load_matrix
from gvts.kaldi.text import read_lines, read_pairs

type KaldiOptions = dict[str, str]  # By name, without the leading dashes

USE_OWN_SCRIPT = "give your decoding script as --decode-command"

# Files that mark a system which steps/decode.sh and steps/nnet3/decode.sh do not decode.
_UNSUPPORTED_FILES = {
    "final.alimdl": "speaker adaptation",
    "final.fmpe": "fMPE",
    "final.lvtln": "linear VTLN",
    "conf/online.conf": "online decoding",
    "conf/online_decoding.conf": "online decoding",
}
# The defaults of those two scripts, and what chain recipes give the second
_SEARCH_OPTIONS = {
    "gmm": {"beam": "13", "lattice-beam": "6", "acoustic-scale": "0.083333"},
    "nnet3": {"beam": "15", "lattice-beam": "8", "acoustic-scale": "0.1"},
    "chain": {"beam": "15", "lattice-beam": "8", "acoustic-scale": "1"},
}


def list_search_roots(directory: Path) -> list[Path]:
    """Where the relative paths of a Kaldi recipe may start: the directory, its parents, and the current one."""
    return list(dict.fromkeys([directory, *directory.parents, Path.cwd()]))


def read_kaldi_options(path: Path) -> KaldiOptions:
    """From a config file, or a file such as `cmvn_opts` with all options on one line. It need not exist."""
    options: KaldiOptions = {}
    text = " ".join(line.partition("#")[0] for _, line in read_lines(path)) if path.is_file() else ""
    for name, equals, value in re.findall(r"--([\w.-]+)(=?)(\S*)", text):
        if name == "config":
            included = [root / value for root in list_search_roots(path.parent) if (root / value).is_file()]
            require(included, f"{path} names {value}, which is missing")
            options |= read_kaldi_options(included[0])
        else:
            options[name.replace("_", "-")] = value if equals else "true"
    return options


def read_model_info(tool: str, path: Path) -> str:
    """Empty if the model is of another type."""
    return subprocess.run([tool, path], capture_output=True, text=True, errors="replace").stdout


def _parse_counts(info: str) -> dict[str, int]:
    return {name: int(count) for name, count in re.findall(r"^([a-z -]+?):? (-?\d+)$", info, re.MULTILINE)}


@dataclass(frozen=True)
class AcousticModel:
    path: Path
    kind: str  # gmm, nnet3 or chain
    input_dimension: int
    ivector_dimension: int
    pdf_count: int

    @classmethod
    def load(cls, directory: Path) -> Self:
        path = directory / "final.mdl"
        require(path.is_file(), f"{directory} has no final.mdl or am/final.mdl")
        for name, technique in _UNSUPPORTED_FILES.items():
            require(not (directory / name).exists(), f"{directory} has {name}, for {technique}; {USE_OWN_SCRIPT}")
        if info := read_model_info("gmm-info", path):
            counts = _parse_counts(info)
            return cls(path, "gmm", counts["feature dimension"], 0, counts["number of pdfs"])
        if info := read_model_info("nnet3-am-info", path):
            require("IfDefined" not in info, f"{path} is recurrent, and its context is not stored; {USE_OWN_SCRIPT}")
            require(not (directory / "final.mat").exists(), f"{path} takes transformed features; {USE_OWN_SCRIPT}")
            counts = _parse_counts(info)
            kind = "nnet3" if counts["prior-dimension"] else "chain"  # A chain model's outputs are not posteriors.
            return cls(path, kind, counts["input-dim"], max(counts["ivector-dim"], 0), counts["num-pdfs"])
        raise GvtsError(f"{path} is not a GMM or nnet3 acoustic model; {USE_OWN_SCRIPT}")

    @property
    def directory(self) -> Path:
        return self.path.parent

    @property
    def lda_path(self) -> Path | None:
        return path if (path := self.directory / "final.mat").is_file() else None

    @property
    def default_lm_weight(self) -> float:
        """The one that Kaldi's scripts search with"""
        return 12 if self.kind == "gmm" else 10

    def read_options(self, name: str) -> KaldiOptions:
        return read_kaldi_options(self.directory / name)

    def accepts_dimension(self, dimension: int) -> bool:
        """True if features of this dimension fit the model, after its deltas or LDA."""
        if self.lda_path:
            splice = self.read_options("splice_opts")
            frame_count = 1 + int(splice.get("left-context", 4)) + int(splice.get("right-context", 4))
            return load_matrix(str(self.lda_path)).shape[1] - frame_count * dimension in (0, 1)  # It may be affine.
        delta_order = int(self.read_options("delta_opts").get("delta-order", 2)) if self.kind == "gmm" else 0
        return dimension * (1 + delta_order) == self.input_dimension

    def build_search_options(self) -> KaldiOptions:
        options = {**_SEARCH_OPTIONS[self.kind], "max-active": "7000", "allow-partial": "true"}
        if self.kind != "gmm":
            options["frame-subsampling-factor"] = self._read_subsampling_factor()
        return options

    def _read_subsampling_factor(self) -> str:
        if (path := self.directory / "frame_subsampling_factor").is_file():
            return path.read_text().strip()
        if (path := self.directory / "init/info.txt").is_file():
            return dict(read_pairs(path)).get("frame_subsampling_factor", "1")
        require(self.kind != "chain", f"{self.directory} has no file frame_subsampling_factor; {USE_OWN_SCRIPT}")
        return "1"
