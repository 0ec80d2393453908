"""Writing features, and the side tables that Kaldi's later steps expect."""

from dataclasses import dataclass

from gvts.arrays import Array
from gvts.cli.npy_writer import NpyWriter, is_npy_target
from gvts.errors import require
from gvts.features.settings import CepstralSettings, FbankSettings, FrameSettings, LpccSettings, PlpSettings
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine
from gvts.kaldi.matrices import encode_htk
from gvts.kaldi.tables import TableWriter
from gvts.options import Options, make_option

_HTK_KINDS = {LpccSettings: 3, FbankSettings: 7, PlpSettings: 11}
_HTK_MFCC = 6
_HTK_ENERGY = 0o100
_HTK_C0 = 0o20000


@dataclass(frozen=True)
class WriteOptions(Options):
    heading = "Output"

    subtract_mean: bool = make_option(False, "Subtract each utterance's mean")
    compress: bool = make_option(False, "Write Kaldi's lossy compressed matrices")
    output_format: str = make_option("kaldi", "Matrix format", choices=("kaldi", "htk"))
    overwrite: bool = make_option(False, "Replace .npy files that exist")
    write_utt2dur: str = make_option("", "Table for durations in seconds, such as ark,t:utt2dur")
    write_num_frames: str = make_option("", "Table for frame counts, such as ark,t:utt2num_frames")
    write_frame_shift: str = make_option("", "File for the frame shift in seconds")


class FeatureWriter:
    """Writes to the table or the .npy files that the last argument names."""

    def __init__(self, line: CommandLine, settings: FrameSettings, outputs: Outputs) -> None:
        self._options = options = WriteOptions.from_values(line.user_options)
        self._settings = settings
        source, target = line.arguments[-2:]
        self._features: TableWriter | NpyWriter
        if is_npy_target(source, target):
            require(not options.compress and options.output_format == "kaldi", "--compress and htk are not for .npy")
            self._features = NpyWriter(source, target, outputs, overwrite=options.overwrite)
        else:
            self._features = TableWriter(target, outputs, compress=options.compress)
        self._durations = _open_number_table(options.write_utt2dur, outputs)
        self._counts = _open_number_table(options.write_num_frames, outputs)
        if options.write_frame_shift:
            outputs.open(options.write_frame_shift).write(f"{settings.frame_shift / 1000:g}\n".encode())

    def write(self, key: str, features: Array, duration: float, cmn_mask: Array | slice = slice(None)) -> None:
        """`cmn_mask` picks the frames for the mean."""
        if self._options.subtract_mean:
            features = features - features[cmn_mask].mean(axis=0, dtype=float).astype(features.dtype)
        if self._options.output_format == "htk" and isinstance(self._features, TableWriter):
            self._features.write_bytes(key, encode_htk(features, self._settings.frame_shift, self._get_htk_kind()))
        else:
            self._features.write(key, features)
        if self._durations:
            self._durations.write_number(key, duration)
        if self._counts:
            self._counts.write_number(key, len(features))

    def _get_htk_kind(self) -> int:
        kind = _HTK_KINDS.get(type(self._settings), _HTK_MFCC)
        if self._settings.use_energy:
            return kind | _HTK_ENERGY
        return kind | _HTK_C0 if isinstance(self._settings, CepstralSettings) else kind


def _open_number_table(wspecifier: str, outputs: Outputs) -> TableWriter | None:
    if not wspecifier:
        return None
    require("t" in wspecifier.partition(":")[0].split(","), f"'{wspecifier}' must be text, as in ark,t:FILE")
    return TableWriter(wspecifier, outputs)
