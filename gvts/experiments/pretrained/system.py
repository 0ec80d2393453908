"""One directory layout for every kind of system, with links to its large files and config files for its options."""

from pathlib import Path

from gvts.errors import require
from gvts.experiments.pretrained.acoustic_model import AcousticModel, KaldiOptions, read_kaldi_options
from gvts.files.inputs import get_file_stamp
from gvts.kaldi.text import write_lines

_EXTRACTOR_FILES = {
    "lda-matrix": "final.mat",
    "global-cmvn-stats": "global_cmvn.stats",
    "diag-ubm": "final.dubm",
    "ivector-extractor": "final.ie",
}


class SystemWriter:
    def __init__(self, directory: Path) -> None:
        self._directory = directory.absolute()
        directory.mkdir(parents=True)

    def link_file(self, source: Path, name: str) -> str:
        """The stamp lets a recipe notice a changed file without reading it."""
        require(source.is_file(), f"{source} is missing")
        (self._directory / name).symlink_to(source.absolute())
        self.write_text(f"{name}.stamp", get_file_stamp(source))
        return str(self._directory / name)

    def write_text(self, name: str, *lines: str) -> str:
        write_lines(self._directory / name, lines)
        return str(self._directory / name)

    def write_options(self, name: str, options: KaldiOptions) -> str:
        return self.write_text(name, *(f"--{option}={value}" for option, value in options.items()))

    def add_model(self, model: AcousticModel, lm_weight: float) -> None:
        self.link_file(model.path, "final.mdl")
        self.write_text("type", "gmm" if model.is_gmm else "nnet3")
        self.write_text("lm_weight", f"{lm_weight:g}")
        self.write_options("search.conf", model.build_search_options(lm_weight))
        if global_stats := model.find_global_cmvn_stats():
            self.link_file(global_stats, "global_cmvn.stats")
        if global_stats or model.is_gmm or (model.directory / "cmvn_opts").is_file():
            self.write_options("cmvn.conf", model.read_options("cmvn_opts"))
        if model.lda_path:
            self.link_file(model.lda_path, "final.mat")
            self.write_options("splice.conf", model.read_options("splice_opts"))
        elif model.is_gmm:
            self.write_options("deltas.conf", model.read_options("delta_opts"))

    def add_graph(self, graph: Path) -> None:
        """Vosk's lookahead graphs keep their words inside Gr.fst."""
        is_lookahead = (graph / "HCLr.fst").is_file() and not (graph / "HCLG.fst").is_file()
        names = ["HCLr.fst", "Gr.fst", "disambig_tid.int"] if is_lookahead else ["HCLG.fst"]
        if not is_lookahead or (graph / "words.txt").is_file():
            names.append("words.txt")
        for name in names:
            self.link_file(graph / name, name)

    def add_extractor(self, extractor: Path, *, is_vosk: bool) -> None:
        options = {
            option: self.link_file(extractor / name, f"ivector_{name}") for option, name in _EXTRACTOR_FILES.items()
        }
        splice_paths = [path for name in ("splice_opts", "splice.conf") if (path := extractor / name).is_file()]
        require(splice_paths, f"{extractor} has no splice_opts or splice.conf")
        for option, path in (("splice", splice_paths[0]), ("cmvn", extractor / "online_cmvn.conf")):
            options[f"{option}-config"] = self.write_options(f"ivector_{option}.conf", read_kaldi_options(path))
        if (extractor / "online_cmvn_iextractor").exists():
            options["online-cmvn-iextractor"] = "true"
        self.write_options("ivector.conf", {**options, "max-count": "100" if is_vosk else "0"})
