"""gvts recipe train-tdnn: features and alignments to a neural acoustic model."""

from dataclasses import dataclass

import numpy as np

from gvts.arrays import Array
from gvts.cli.entry_loop import EntryLoop
from gvts.cli.reading import ReadOptions
from gvts.cli.tool import define_tool
from gvts.cli.training_inputs import MAX_STATES, read_alignments
from gvts.errors import require, require_extra
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine
from gvts.kaldi.tables import Specifier, read_matrices
from gvts.options import Options, make_option
from gvts.progress import print_message

_MAX_LENGTH_DIFFERENCE = 2  # Frames by which a noisy copy may differ in length from the utterance that was aligned


@dataclass(frozen=True)
class TdnnOptions(Options):
    num_states: int = make_option(0, "The pdfs of the GMM-HMM; 0 takes those up to the last aligned one", 0, MAX_STATES)
    width: int = make_option(384, "Units in each layer", 8, 4096)
    num_steps: int = make_option(1200, "Updates, each on 77 s of speech", 1, 1e7)
    seed: int = make_option(0, "Seed of all training", 0, 2**32)


@define_tool("<feats-rspecifier> <pdfs-rspecifier> <model>", TdnnOptions)
def run(line: CommandLine) -> None:
    """Example: scp:feats.scp 'ark:ali-to-pdf final.mdl ark:ali ark,t:- |' final.tdnn"""
    with require_extra("train"):
        from gvts.training.tdnn import train_tdnn

    options = TdnnOptions.from_values(line.user_options)
    features, states, target = line.arguments
    alignments = read_alignments(states)
    aligned: list[tuple[Array, Array]] = []

    def add_utterance(key: str, frames: Array) -> None:
        alignment = alignments.get(key, np.empty(0))
        count = min(len(frames), len(alignment))
        if not count or max(len(frames), len(alignment)) > count + _MAX_LENGTH_DIFFERENCE:
            print_message(f"warning: skipped {key}: {len(frames)} frames, but {len(alignment)} in the alignment")
            return
        require(np.isfinite(frames).all(), "the features have NaN or infinite values")
        dimension = aligned[0][0].shape[1] if aligned else frames.shape[1]
        require(frames.shape[1] == dimension, f"feature dimension is {frames.shape[1]}, expected {dimension}")
        # Simulated training sets are large, and the precision suffices once the mean is subtracted.
        aligned.append(((frames - frames.mean(axis=0))[:count].astype(np.float16), alignment[:count]))

    with Outputs(inputs=line.config_files) as outputs:
        stream = outputs.open(target)
        entries = read_matrices(Specifier.parse(features))
        total = len(list(EntryLoop(features, ReadOptions()).map(add_utterance, entries)))
        require(2 * len(aligned) > total, f"only {len(aligned)} of {total} utterances have alignments of their length")
        aligned_count = 1 + max(int(alignment.max()) for _, alignment in aligned)
        state_count = options.num_states or aligned_count
        require(aligned_count <= state_count, f"the alignments have {aligned_count} states, past --num-states")
        network = train_tdnn(aligned, state_count, options.width, options.num_steps, options.seed, print_message)
        stream.write(network.to_bytes())
