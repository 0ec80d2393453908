"""`gvts compensate --spk2utt`: a first pass over the input, which estimates one channel for each speaker."""

import io
import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import redirect_stderr, suppress

from gvts.arrays import Array
from gvts.audio.blocks import Audio
from gvts.cli.reading import InputOptions, WarpTable, read_input_entries, select_channel
from gvts.cli.side_tables import EstimateReader, TableOptions
from gvts.enhancers.base import GivenEstimates
from gvts.errors import GvtsError, require
from gvts.features.band_frames import BandFrames, import_fbank
from gvts.front_end import FeatureFrontEnd
from gvts.kaldi.config import CommandLine
from gvts.kaldi.tables import Specifier, format_table_key, is_specifier, read_tokens


def build_estimate_reader(line: CommandLine, front_end: FeatureFrontEnd) -> Callable[[str], GivenEstimates]:
    """From an utterance id to its noise and channel, from tables or from its speaker."""
    options = TableOptions.from_values(line.user_options)
    given = EstimateReader(options, front_end.settings)
    if not options.spk2utt:
        return given.read
    require(not options.read_channel, "--spk2utt and --read-channel both give the channel; choose one")
    channels = _estimate_channels(line, front_end, given)
    return lambda key: given.read(key)._replace(channel=channels.get(format_table_key(key)))


def _estimate_channels(line: CommandLine, front_end: FeatureFrontEnd, given: EstimateReader) -> dict[str, Array]:
    """log H by utterance id. A speaker's bands stay in memory until the last of their utterances is read."""
    source = line.arguments[-2]
    options = InputOptions.from_values(line.user_options)
    require("channel" in front_end.settings.accepted_estimates, "--spk2utt is for --method=gvts2 in the model's bands")
    require(not line.user_options.get("channel_variance"), "--channel-variance is of one utterance, not for --spk2utt")
    path = Specifier.parse(source).name if is_specifier(source) else source
    require(os.path.isfile(path) or os.path.isdir(path), f"--spk2utt reads the input twice, so {path} must be a file")
    spk2utt = read_tokens(TableOptions.from_values(line.user_options).spk2utt)
    speakers = {key: speaker for speaker, keys in spk2utt.items() for key in keys}
    unread_keys = {speaker: set(keys) for speaker, keys in spk2utt.items()}
    warps = WarpTable(options)

    def analyse_utterance(key: str, value: Audio | Array) -> BandFrames:
        if not isinstance(value, Audio):
            return import_fbank(value, front_end.output)
        samples = select_channel(key, value, options).samples
        return front_end.analyse_audio(samples, value.rate, key, warps.get_factor(key))

    utterances: dict[str, list[tuple[BandFrames, GivenEstimates]]] = defaultdict(list)
    channels: dict[str, Array] = {}
    for key, load in read_input_entries(source, options):
        require(format_table_key(key) in speakers, f"utterance {key} is not in --spk2utt")
        speaker = speakers[format_table_key(key)]
        with suppress(GvtsError), redirect_stderr(io.StringIO()):  # The second pass reports these.
            utterances[speaker].append((analyse_utterance(key, load()), given.read(key)))
        unread_keys[speaker].discard(format_table_key(key))
        if not unread_keys[speaker] and utterances[speaker]:
            channels |= dict.fromkeys(spk2utt[speaker], front_end.estimate_speaker_channel(utterances.pop(speaker)))
    # Otherwise the features would depend on how a list was split into jobs.
    for speaker, keys in unread_keys.items():
        if 0 < len(keys) < len(spk2utt[speaker]):
            raise GvtsError(f"the input has only some utterances of speaker {speaker}; it lacks {min(keys)}")
    return channels
