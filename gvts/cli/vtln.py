"""VTLN warp factors by utterance or speaker."""

from dataclasses import dataclass

from gvts.errors import GvtsError, require
from gvts.kaldi.tables import format_table_key, read_tokens
from gvts.options import Options, make_option


@dataclass(frozen=True)
class WarpOptions(Options):
    heading = "Input"

    vtln_map: str = make_option("", "Text table of warp factors, by utterance or by speaker")
    utt2spk: str = make_option("", "Text table of speakers, if --vtln-map is by speaker")


class WarpTable:
    def __init__(self, options: WarpOptions) -> None:
        require(options.vtln_map or not options.utt2spk, "--utt2spk is of use only with --vtln-map")
        self._factors = read_tokens(options.vtln_map) if options.vtln_map else None
        self._speakers = read_tokens(options.utt2spk) if options.utt2spk else {}

    def get_factor(self, key: str) -> float | None:
        if self._factors is None:
            return None
        key = format_table_key(key)
        try:
            (factor,) = map(float, self._factors[self._speakers.get(key, [key])[0]])
        except LookupError, ValueError:
            raise GvtsError(f"--vtln-map has no warp factor for utterance {key}") from None
        return factor
