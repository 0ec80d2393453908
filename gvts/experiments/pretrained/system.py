"""One directory layout for every kind of system, with links to its large files and config files for its options."""

from pathlib import Path

import yaml

from gvts.errors import require
from gvts.experiments.pretrained.acoustic_model import AcousticModel, KaldiOptions, read_kaldi_options
from gvts.experiments.pretrained.features import FeatureConfig
from gvts.experiments.report.experiment import Row
from gvts.files.inputs import get_file_stamp
from gvts.kaldi.text import write_lines
from gvts.options import format_value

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

    def add_outside_decoder(self, name: str) -> None:
        self.write_text("decoder", name)
        self.write_text("lm_weight", "own")

    def add_model(self, model: AcousticModel, lm_weight: float) -> None:
        self.link_file(model.path, "final.mdl")
        self.write_text("decoder", "gmm" if model.kind == "gmm" else "nnet3")
        self.write_text("lm_weight", f"{lm_weight:g}")
        self.write_options("search.conf", model.build_search_options())
        self.write_text("lattice_scale", "10" if model.kind == "chain" else "1")  # Kaldi's --post-decode-acwt
        has_cmvn = model.kind == "gmm" or (model.directory / "cmvn_opts").is_file()
        self.write_options("cmvn.conf", model.read_options("cmvn_opts") if has_cmvn else {"norm-means": "false"})
        if model.kind != "gmm" and (model.directory / "online_cmvn").exists():
            self.link_file(model.directory / "global_cmvn.stats", "global_cmvn.stats")
        if model.lda_path:
            self.link_file(model.lda_path, "final.mat")
            self.write_options("splice.conf", model.read_options("splice_opts"))
        elif model.kind == "gmm":
            self.write_options("deltas.conf", model.read_options("delta_opts"))

    def add_graph(self, graph: Path) -> None:
        for name in ("HCLG.fst", "words.txt"):
            self.link_file(graph / name, name)

    def add_extractor(self, extractor: Path) -> None:
        options = {key: self.link_file(extractor / name, f"ivector_{name}") for key, name in _EXTRACTOR_FILES.items()}
        for option, name in (("splice", "splice_opts"), ("cmvn", "online_cmvn.conf")):
            require((extractor / name).is_file(), f"{extractor / name} is missing")
            values = read_kaldi_options(extractor / name)
            options[f"{option}-config"] = self.write_options(f"ivector_{option}.conf", values)
        if (extractor / "online_cmvn_iextractor").exists():
            options["online-cmvn-iextractor"] = "true"
        self.write_options("ivector.conf", options)

    def add_features(self, config: FeatureConfig, *, uses_stored: bool) -> None:
        options = {name.replace("_", "-"): format_value(value) for name, value in config.options.items()}
        self.write_options("features.conf", options)
        if uses_stored:
            self.write_text("uses_stored_features")

    def add_rows(self, rows: list[Row]) -> None:
        keys = "name", "label", "audio", "features", "usage"
        mappings = [{key: getattr(row, key) for key in keys} for row in rows]
        self.write_text("rows.yaml", yaml.safe_dump({"title": "Your model with and without gvts", "rows": mappings}))
