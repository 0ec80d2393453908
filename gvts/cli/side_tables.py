"""The further tables of `gvts compensate`: noise and channel as linear power by band, and weights for CMVN."""

from dataclasses import asdict, dataclass

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.base import Estimate, GivenEstimates
from gvts.errors import prefix_errors, require
from gvts.features.settings import BandSettings
from gvts.files.outputs import Outputs
from gvts.front_end import FeatureFrontEnd, FrontEndSettings
from gvts.kaldi.tables import Specifier, TableWriter, format_table_key, read_matrices
from gvts.options import Options, make_option
from gvts.resolution import resolve_feature_settings


@dataclass(frozen=True)
class TableOptions(Options):
    heading = "Further tables"

    write_noise: str = make_option("", "Table for each utterance's noise power by band")
    write_channel: str = make_option("", "Table for each utterance's channel power gain by band")
    read_noise: str = make_option("", "gvts1, gvts2: such a table of noise, in place of the estimate")
    read_channel: str = make_option("", "gvts2: such a table of channels, in place of the estimate")
    spk2utt: str = make_option("", "gvts2: text table of each speaker's utterances, which then share one channel")
    write_cmvn_weights: str = make_option("", "Table for `compute-cmvn-stats --weights`: 0 in long pauses, else 1")


class EstimateReader:
    def __init__(self, options: TableOptions, settings: FrontEndSettings[BandSettings]) -> None:
        self._tables = {}
        for name, rspecifier in (("noise", options.read_noise), ("channel", options.read_channel)):
            if rspecifier:
                is_usable = name in settings.accepted_estimates
                require(is_usable, f"--read-{name} is not for --method={settings.method} with these settings")
                self._tables[name] = dict(read_matrices(Specifier.parse(rspecifier)))

    def read(self, key: str) -> GivenEstimates:
        return GivenEstimates(**{name: self._read_log_power(name, format_table_key(key)) for name in self._tables})

    def _read_log_power(self, name: str, key: str) -> Array:
        require(key in self._tables[name], f"utterance {key} is not in --read-{name}")
        power = self._tables[name][key]()
        require(power.size and power.min() > 0, f"--read-{name} needs linear powers above zero, not logarithms")
        return np.log(power.T if power.shape[1] == 1 else power)  # A vector is read as a column.


class SideTableWriter:
    def __init__(self, options: TableOptions, outputs: Outputs) -> None:
        wspecifiers = {"noise": options.write_noise, "channel": options.write_channel}
        self._estimate_tables = {name: TableWriter(text, outputs) for name, text in wspecifiers.items() if text}
        self._weight_table = TableWriter(options.write_cmvn_weights, outputs) if options.write_cmvn_weights else None

    def write(self, key: str, estimate: Estimate | None, cmn_mask: Array) -> None:
        for name, table in self._estimate_tables.items():
            table.write(key, np.exp(getattr(estimate, name)))
        if self._weight_table:
            self._weight_table.write(key, cmn_mask.astype(np.float32))


def select_estimating_front_end(options: TableOptions, front_end: FeatureFrontEnd) -> FeatureFrontEnd | None:
    """The source of the noise and channel to write, if any. If `front_end` estimates none, it is `hmm` on its bands."""
    if not options.write_noise and not options.write_channel:
        return None
    if front_end.settings.estimates_environment:
        return front_end
    bands = asdict(BandSettings.from_values(asdict(front_end.output)))
    with prefix_errors("--write-noise and --write-channel"):
        settings = resolve_feature_settings(front_end.settings.model, {**bands, "method": "hmm", "output": "fbank"})
    return FeatureFrontEnd(settings)
