"""Decoding features with the chain model of a Vosk directory, through Kaldi's programs."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import kaldiio

from gvts.arrays import Array
from gvts.kaldi.text import read_transcripts, write_pairs

_EXTRACTOR_FILES = {
    "cmvn-config": "online_cmvn.conf",
    "splice-config": "splice.conf",
    "lda-matrix": "final.mat",
    "global-cmvn-stats": "global_cmvn.stats",
    "diag-ubm": "final.dubm",
    "ivector-extractor": "final.ie",
}
_SEARCH = "--acoustic-scale=1 --frame-subsampling-factor=3 --beam=10 --lattice-beam=2 --max-active=3000 --allow-partial"


def decode_features(model: Path, features: list[Array]) -> list[str]:
    """Each utterance gets its own i-vectors. The graph is a lookahead one, as in Vosk's small models."""
    keys = [f"{index:06}" for index in range(len(features))]
    extractor = " ".join(f"--{option}=model/ivector/{name}" for option, name in _EXTRACTOR_FILES.items())
    script = f"""fstsymbols --save_osymbols=words model/graph/Gr.fst /dev/null
        ivector-extract-online2 {extractor} --max-count=100 ark:spk2utt scp:feats.scp ark:ivectors
        nnet3-latgen-faster-lookahead {_SEARCH} --online-ivectors=ark:ivectors --online-ivector-period=10 \
          model/am/final.mdl model/graph/{{HCLr.fst,Gr.fst,disambig_tid.int}} scp:feats.scp ark:/dev/null ark,t:best"""
    fst_plugins = Path(shutil.which("fstsymbols") or "").parents[1] / "lib/fst"
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "model").symlink_to(model.resolve())
        kaldiio.save_ark(f"{directory}/feats.ark", dict(zip(keys, features, strict=True)), f"{directory}/feats.scp")
        write_pairs(f"{directory}/spk2utt", {key: key for key in keys})
        environment = os.environ | {"LD_LIBRARY_PATH": str(fst_plugins)}
        subprocess.run(["bash", "-ec", script], cwd=directory, env=environment, check=True, capture_output=True)
        words = dict(line.split()[::-1] for line in Path(directory, "words").read_text().splitlines())
        best = read_transcripts(f"{directory}/best")
    return [" ".join(words[index] for index in best.get(key, [])) for key in keys]
