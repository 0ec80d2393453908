"""gvts compute-cmvn-stats and copy-cmvn-weights: CMVN that leaves out long pauses."""

from dataclasses import dataclass
from pathlib import Path

from gvts.arrays import Array
from gvts.cli.entry_loop import EntryLoop
from gvts.cli.reading import ReadOptions
from gvts.cli.tool import define_tool
from gvts.errors import require
from gvts.files.outputs import Outputs
from gvts.kaldi.cmvn import compute_cmvn_stats, read_weighted_features
from gvts.kaldi.config import CommandLine
from gvts.kaldi.datadir import read_speakers
from gvts.kaldi.tables import TableWriter
from gvts.options import Options, make_option
from gvts.progress import print_message


@dataclass(frozen=True)
class CmvnOptions(Options):
    data: str = make_option("", "Data directory with utt2spk, for statistics by speaker and not by utterance")


@define_tool("<feats-rspecifier> <stats-wspecifier>", CmvnOptions)
def compute_stats(line: CommandLine) -> None:
    """Example: --data=data/test scp:data/test/feats.scp ark,scp:mfcc/cmvn.ark,data/test/cmvn.scp"""
    rspecifier, wspecifier = line.arguments
    data = CmvnOptions.from_values(line.user_options).data
    require(not data or Path(data).is_dir(), f"--data={data} is not a directory")
    utt2spk = read_speakers(Path(data)) if data else {}
    totals: dict[str, Array] = {}

    def accumulate(key: str, weighted_features: tuple[Array, Array]) -> None:
        speaker = utt2spk.get(key, key)
        stats = compute_cmvn_stats(*weighted_features)
        total = totals.setdefault(speaker, 0 * stats)
        require(total.shape == stats.shape, f"feature dimension is {stats.shape[1] - 1}, expected {total.shape[1] - 1}")
        total += stats

    with Outputs(inputs=line.config_files) as outputs:
        writer = TableWriter(wspecifier, outputs)
        keys = dict(EntryLoop(rspecifier, ReadOptions()).map(accumulate, read_weighted_features(rspecifier)))
        if utt2spk and (unassigned := keys.keys() - utt2spk.keys()):
            cause = f"{data} lists no speaker for {len(unassigned)} utterances, such as {min(unassigned)}"
            print_message(f"warning: {cause}; each has statistics of its own")
        for speaker in sorted(totals):
            writer.write(speaker, totals[speaker])


@define_tool("<feats-rspecifier> <weights-wspecifier>")
def copy_weights(line: CommandLine) -> None:
    """Example: scp:data/test/feats.scp ark:weights.ark"""
    rspecifier, wspecifier = line.arguments
    with Outputs() as outputs:
        writer = TableWriter(wspecifier, outputs)
        loop = EntryLoop(rspecifier, ReadOptions())
        for key, weights in loop.map(lambda _, weighted: weighted[1], read_weighted_features(rspecifier)):
            writer.write(key, weights)
