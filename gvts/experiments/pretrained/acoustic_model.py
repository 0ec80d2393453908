"""An acoustic model, with the options that Kaldi or Vosk stores beside it."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gvts.errors import GvtsError, require
from gvts.kaldi.tables import load_matrix
from gvts.kaldi.text import read_lines

type KaldiOptions = dict[str, str]  # By name, without the leading dashes

_SEARCH_OPTIONS = "min-active", "max-active", "beam", "frame-subsampling-factor", "frames-per-chunk"
_GMM_SEARCH = {"beam": "13", "max-active": "7000"}
_NNET3_SEARCH = {"beam": "15", "max-active": "7000"}
# Only the best path is needed, and lattices of noisy speech would take most of the time.
_BEST_PATH_OPTIONS = {"lattice-beam": "1", "determinize-lattice": "false", "allow-partial": "true"}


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


def _read_model_info(tool: str, path: Path) -> dict[str, int]:
    """The counts that `tool` prints, or none if the model is of another type."""
    output = subprocess.run([tool, path], capture_output=True, text=True, errors="replace").stdout
    return {name: int(count) for name, count in re.findall(r"^([a-z -]+?):? (-?\d+)$", output, re.MULTILINE)}


@dataclass(frozen=True)
class AcousticModel:
    directory: Path  # The one that the user named
    path: Path
    is_gmm: bool
    is_chain: bool
    input_dimension: int
    ivector_dimension: int
    pdf_count: int

    @classmethod
    def find(cls, directory: Path) -> Self:
        """Of a system with speaker adaptation, the speaker-independent model is taken."""
        paths = [directory / name for name in ("am/final.mdl", "final.alimdl", "final.mdl")]
        require(any(map(Path.is_file, paths)), f"{directory} has no final.mdl or am/final.mdl")
        path = next(filter(Path.is_file, paths))
        if info := _read_model_info("gmm-info", path):
            return cls(directory, path, True, False, info["feature dimension"], 0, info["number of pdfs"])
        if info := _read_model_info("nnet3-am-info", path):
            is_chain = not info["prior-dimension"]  # Its outputs are not posteriors, so it has no priors.
            return cls(
                directory, path, False, is_chain, info["input-dim"], max(info["ivector-dim"], 0), info["num-pdfs"]
            )
        raise GvtsError(f"{path} is not a GMM or nnet3 acoustic model")

    @property
    def is_vosk(self) -> bool:
        """Vosk's first layout has no am/ directory, and keeps mfcc.conf beside the model."""
        return self.path.parent != self.directory or (not self.is_gmm and (self.directory / "mfcc.conf").is_file())

    @property
    def lda_path(self) -> Path | None:
        return path if self.is_gmm and (path := self.directory / "final.mat").is_file() else None

    def read_options(self, name: str) -> KaldiOptions:
        return read_kaldi_options(self.directory / name)

    def accepts_dimension(self, dimension: int) -> bool:
        """True if features of this dimension fit the model, after its deltas or LDA."""
        if self.lda_path:
            splice = self.read_options("splice_opts")
            frame_count = 1 + int(splice.get("left-context", 4)) + int(splice.get("right-context", 4))
            return load_matrix(str(self.lda_path)).shape[1] - frame_count * dimension in (0, 1)  # It may be affine.
        delta_order = int(self.read_options("delta_opts").get("delta-order", 2)) if self.is_gmm else 0
        return dimension * (1 + delta_order) == self.input_dimension

    def find_global_cmvn_stats(self) -> Path | None:
        """Those of a model that was trained with online CMVN."""
        path = self.path.with_name("global_cmvn.stats")
        is_online = (self.directory / "online_cmvn").exists() or not (self.directory / "cmvn_opts").exists()
        return path if not self.is_gmm and is_online and path.is_file() else None

    def build_search_options(self, lm_weight: float) -> KaldiOptions:
        """As in Kaldi's scoring, an LM weight of 10 is a chain model's acoustic scale of 1."""
        options = dict(_GMM_SEARCH if self.is_gmm else _NNET3_SEARCH)
        if (path := self.directory / "frame_subsampling_factor").is_file():
            options["frame-subsampling-factor"] = path.read_text().strip()
        elif self.is_chain:
            options["frame-subsampling-factor"] = "3"
        vosk_options = self.read_options("conf/model.conf")
        options |= {name: vosk_options[name] for name in _SEARCH_OPTIONS if name in vosk_options}
        scale = float(vosk_options.get("acoustic-scale", 1 if self.is_chain else 0.1)) * 10 / lm_weight
        return {**options, **_BEST_PATH_OPTIONS, "acoustic-scale": f"{scale:.6g}"}
