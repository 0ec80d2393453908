"""`./run.sh evaluate` on each kind of system, against Kaldi's own programs run by hand."""

import os
import shutil
from pathlib import Path

import kaldiio
import numpy as np
import pytest
from support import ROOT, get_cli_error, read_results, run_cli_successfully, run_shell, write_wav_scp

from gvts.kaldi.text import read_pairs, read_transcripts, write_pairs

pytestmark = pytest.mark.slow
RUN = f"{ROOT}/run.sh"
NETWORK = """input-node name=input dim=13
input-node name=ivector dim=4
component name=scale type=BatchNormComponent dim=69
component-node name=scale component=scale input=Append({frames}, ReplaceIndex(ivector, t, 0))
component name=affine type=NaturalGradientAffineComponent input-dim=69 output-dim=96 max-change=0.75
component-node name=affine component=affine input=scale
component name=relu type=RectifiedLinearComponent dim=96
component-node name=relu component=relu input=affine
component name=final type=NaturalGradientAffineComponent input-dim=96 output-dim={pdf_count} max-change=1.5
component-node name=final component=final input=relu
component name=softmax type=LogSoftmaxComponent dim={pdf_count}
component-node name=softmax component=softmax input=final
output-node name=output input=softmax
"""
TRAIN_NNET3 = """set -eo pipefail
features=scp:demo/rows/MFCC/train_clean/feats.scp gmm=demo/rows/MFCC/model ie=exp/nnet3/extractor nn=exp/nnet3/tdnn
mkdir -p $nn
compute-cmvn-stats $features $ie/global_cmvn.stats
echo --left-context=1 --right-context=1 >$ie/splice_opts && touch $ie/online_cmvn.conf
apply-cmvn-online $ie/global_cmvn.stats $features ark:- | splice-feats $(<$ie/splice_opts) ark:- ark:- |
  transform-feats $ie/final.mat ark:- ark:- |
  gmm-global-init-from-feats --num-gauss=8 --num-iters=4 ark:- $ie/final.dubm
ivector-extractor-init --ivector-dim=4 "gmm-global-to-fgmm $ie/final.dubm - |" $ie/final.ie
ivector-extract-online2 --config=ivector.conf ark:demo/data/train_clean/spk2utt $features ark,scp:iv.ark,iv.scp
model_input.sh ${features#scp:} deltas ark:deltas.ark
awk 'FILENAME == ARGV[1] { id[$1] = $2; next } { for (i = 2; i <= NF; i++) $i = id[$i]; print }' \
  demo/lang/words.txt demo/data/train_clean/text >text.int
gmm-align $gmm/tree $gmm/final.mdl demo/lang/L.fst ark:deltas.ark ark:text.int ark:alignments
ali-to-pdf $gmm/final.mdl ark:alignments ark:- | ali-to-post ark:- ark:posteriors
apply-cmvn --utt2spk=ark:demo/data/train_clean/utt2spk \
  "ark:compute-cmvn-stats --spk2utt=ark:demo/data/train_clean/spk2utt $features ark:- |" $features ark:- |
  nnet3-get-egs --num-pdfs=$PDF_COUNT --left-context=6 --right-context=6 --num-frames=8 --online-ivectors=scp:iv.scp \
  --online-ivector-period=10 ark:- ark:posteriors ark:- | nnet3-shuffle-egs ark:- ark:- |
  nnet3-merge-egs --minibatch-size=32 ark:- ark:egs
nnet3-init network.config - | nnet3-copy --learning-rate=0.002 - - | nnet3-train --use-gpu=no - "ark:cat egs egs |" raw
ali-to-post ark:alignments ark:- | post-to-tacc --per-pdf=true --binary=false $gmm/final.mdl ark:- - |
  sed 's/\\b0\\b/1/g' >priors
nnet3-am-init $gmm/final.mdl raw - | nnet3-am-adjust-priors - priors $nn/final.mdl
echo --norm-vars=false >$nn/cmvn_opts
cp -r demo/rows/MFCC/graph $nn/graph_digits
"""


def write_ivector_config(extractor, max_count=0):
    Path("splice.conf").write_text("--left-context=1\n--right-context=1\n")
    splice = path if (path := Path(extractor, "splice.conf")).exists() else "splice.conf"
    Path("ivector.conf").write_text(
        f"--cmvn-config={extractor}/online_cmvn.conf\n--splice-config={splice}\n--lda-matrix={extractor}/final.mat\n"
        f"--global-cmvn-stats={extractor}/global_cmvn.stats\n--diag-ubm={extractor}/final.dubm\n"
        f"--ivector-extractor={extractor}/final.ie\n--max-count={max_count}\n"
    )


@pytest.fixture(scope="module")
def recipe_directory(tmp_path_factory, demo):
    """A Kaldi recipe's directory with a GMM system, an nnet3 system with i-vectors, and noisy test data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory := tmp_path_factory.mktemp("evaluate"))
        Path("demo").symlink_to(demo)
        for name in ("conf", "exp/nnet3/extractor", "test"):
            Path(name).mkdir(parents=True)
        Path("conf/mfcc.conf").write_text("--use-energy=false  # As in most recipes\n--dither=0\n")
        Path("conf/mfcc_hires.conf").write_text("--num-mel-bins=40\n--num-ceps=40\n")
        keys = [key for key, _ in read_pairs("demo/data/test/text") if "-B-" in key][::6]
        for name in ("wav.scp", "text", "utt2spk"):
            write_pairs(f"test/{name}", {key: dict(read_pairs(f"demo/data/test/{name}"))[key] for key in keys})

        pdf_count = run_shell("gmm-info demo/rows/MFCC/model/final.mdl").stdout.split("pdfs")[1].split()[0]
        frames = ", ".join(f"Offset(input, {offset})" for offset in range(-6, 7, 3))
        Path("network.config").write_text(NETWORK.format(frames=frames, pdf_count=pdf_count))
        kaldiio.save_mat("exp/nnet3/extractor/final.mat", np.eye(13, 39, 13, np.float32))
        write_ivector_config("exp/nnet3/extractor")
        run_shell(TRAIN_NNET3, env={**os.environ, "PDF_COUNT": pdf_count})
    return directory


@pytest.fixture
def in_recipe(recipe_directory, monkeypatch):
    monkeypatch.chdir(recipe_directory)


def decode_by_hand(config, words, decoder, *, cmvn=True, transform="", ivectors=False):
    spk2utt = {}
    for key, speaker in read_pairs("test/utt2spk"):
        spk2utt[speaker] = f"{spk2utt.get(speaker, '')} {key}"
    write_pairs("spk2utt", spk2utt)
    extract_ivectors = "ivector-extract-online2 --config=ivector.conf ark:spk2utt scp:feats.scp ark,scp:iv.ark,iv.scp"
    normalise = "apply-cmvn --utt2spk=ark:test/utt2spk ark:cmvn.ark" if cmvn else "copy-feats"
    run_shell(
        f"""set -eo pipefail
        compute-mfcc-feats --config={config} scp:test/wav.scp ark,scp:feats.ark,feats.scp
        compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp ark:cmvn.ark
        {extract_ivectors if ivectors else ""}
        {normalise} scp:feats.scp ark:- | {transform} {decoder} ark:- ark:/dev/null ark,t:best"""
    )
    symbols = {index: word for word, index in map(str.split, Path(words).read_text().splitlines())}
    return {key: [symbols[index] for index in indices] for key, indices in read_transcripts("best").items()}


IVECTOR_OPTIONS = "--online-ivectors=scp:iv.scp --online-ivector-period=10 --allow-partial"


def test_gmm_system_gains_and_gets_a_recommendation(in_recipe):
    model = "demo/rows/MFCC/model"
    graph = "demo/rows/MFCC/graph"
    output = run_shell(f"{RUN} evaluate --nj 1 --model {model} --test test --work gmm").stdout
    decoder = (
        f"gmm-latgen-faster --acoustic-scale=0.0833333 --beam=13 --allow-partial {model}/final.mdl {graph}/HCLG.fst"
    )
    expected = decode_by_hand("conf/mfcc.conf", f"{graph}/words.txt", decoder, transform="add-deltas ark:- ark:- |")
    assert read_transcripts("gmm/rows/plain/decode_test/hyp.12") == expected
    rows = read_results("gmm")
    assert list(rows) == ["plain", "enhanced features", "enhanced audio", "live", "gVTS2"]
    assert float(rows["enhanced features"]["Ratio high"]) < 1 and output.splitlines()[-1].startswith("Use `")


def test_lda_system_uses_its_transform(in_recipe):
    """This transform computes the deltas of the GMM system, so the words must be the same as its own."""
    shutil.copytree("demo/rows/MFCC", "lda")
    delta = np.arange(-2, 3) / 10
    filters = np.stack([np.eye(9)[4], np.pad(delta, 2), np.convolve(delta, delta)])
    kaldiio.save_mat("lda/model/final.mat", np.kron(filters, np.eye(13)).astype(np.float32))
    for name, model in (("with_lda", "lda/model"), ("with_deltas", "demo/rows/MFCC/model")):
        run_shell(f"{RUN} evaluate --nj 1 --model {model} --test test --work {name} --rows plain --cer true")
    assert Path("with_lda/system/splice.conf").exists() and "CER" in read_results("with_lda")["plain"]
    assert read_results("with_lda") == read_results("with_deltas")


def test_nnet3_system_uses_the_ivectors_of_each_row(in_recipe):
    model = "exp/nnet3/tdnn"
    run_shell(f"{RUN} evaluate --nj 1 --model {model} --test test --work nnet3 --rows plain,features")
    write_ivector_config("exp/nnet3/extractor")
    decoder = f"nnet3-latgen-faster {IVECTOR_OPTIONS} --beam=15 {model}/final.mdl {model}/graph_digits/HCLG.fst"
    expected = decode_by_hand("conf/mfcc.conf", f"{model}/graph_digits/words.txt", decoder, ivectors=True)
    assert read_transcripts("nnet3/rows/plain/decode_test/hyp.10") == expected
    plain, enhanced = (
        Path(f"nnet3/rows/{row}/decode_test/ivectors.1.ark").read_bytes() for row in ("plain", "features")
    )
    assert plain != enhanced and float(read_results("nnet3")["enhanced features"]["Ratio"]) < 1


def test_vosk_layout_is_read(in_recipe):
    shutil.copytree("exp/nnet3/extractor", "vosk/ivector")
    shutil.copytree("exp/nnet3/tdnn/graph_digits", "vosk/graph")
    run_shell(
        """set -e; cd vosk; mkdir am conf; cp ../exp/nnet3/tdnn/final.mdl am; cp ../conf/mfcc.conf conf
        rm ivector/splice_opts; cp ../splice.conf ivector
        printf -- '--beam=9\\r\\n--acoustic-scale=0.2\\r\\n--endpoint.silence-phones=1\\r\\n' >conf/model.conf"""
    )
    run_shell(f"{RUN} evaluate --nj 1 --model vosk --test test --work vosk_work --rows plain")
    write_ivector_config("vosk/ivector", 100)
    decoder = (
        f"nnet3-latgen-faster {IVECTOR_OPTIONS} --beam=9 --acoustic-scale=0.2 vosk/am/final.mdl vosk/graph/HCLG.fst"
    )
    expected = decode_by_hand("conf/mfcc.conf", "vosk/graph/words.txt", decoder, cmvn=False, ivectors=True)
    assert read_transcripts("vosk_work/rows/plain/decode_test/hyp.10") == expected and any(expected.values())


def test_missing_and_ambiguous_parts_are_named(recipe_directory):
    for name in ("exp", "conf"):
        shutil.copytree(recipe_directory / name, name)

    def get_error(*options):
        shutil.rmtree("system", ignore_errors=True)
        return get_cli_error("recipe", "import-system", *options, "exp/nnet3/tdnn", "system")

    assert "gives 40 columns, which do not fit" in get_error("--feature-config=conf/mfcc_hires.conf")
    Path("conf/plp.conf").touch()
    assert "more than one feature config" in get_error()
    shutil.rmtree("system")
    run_cli_successfully("recipe", "import-system", "--feature-config=conf/plp.conf", "exp/nnet3/tdnn", "system")
    assert Path("system/feature_type").read_text() == "plp\n"
    Path("exp/nnet3/extractor/final.dubm").unlink()
    assert "final.dubm is missing" in get_error()
    shutil.rmtree("exp/nnet3/extractor")
    assert "found no i-vector extractor" in get_error()
    shutil.copytree("exp/nnet3/tdnn/graph_digits", "exp/nnet3/tdnn/graph_other")
    assert "graph_other; choose by --graph" in get_error()
    Path("exp/nnet3/tdnn/final.mdl").write_text("text")
    assert "is not a GMM or nnet3 acoustic model" in get_error()


@pytest.mark.skipif(not os.environ.get("GVTS_VOSK_MODEL"), reason="GVTS_VOSK_MODEL names no chain model")
def test_real_chain_model_with_a_lookahead_graph(held_out):
    """The speech need not be in the model's language, since only the agreement with Kaldi is checked."""
    model = os.environ["GVTS_VOSK_MODEL"]
    write_wav_scp({f"u{index}": samples for index, samples in enumerate(held_out)}, directory="test")
    for name in ("text", "utt2spk"):
        write_pairs(f"test/{name}", {f"u{index}": "a" for index in range(len(held_out))})
    run_shell(f"{RUN} evaluate --nj 1 --model {model} --test test --work work --rows plain,features --cer true --nj 1")
    write_ivector_config(f"{model}/ivector", 100)
    Path("search.conf").write_text(run_shell(f"grep -v endpoint {model}/conf/model.conf").stdout)
    libraries = f"LD_LIBRARY_PATH={Path(shutil.which('fstsymbols')).resolve().parents[1]}/lib/fst"
    run_shell(f"{libraries} fstsymbols --save_osymbols=words.txt {model}/graph/Gr.fst /dev/null")
    decoder = f"{libraries} nnet3-latgen-faster-lookahead --config=search.conf {IVECTOR_OPTIONS} {model}/am/final.mdl"
    decoder += f" {model}/graph/{{HCLr.fst,Gr.fst,disambig_tid.int}}"
    expected = decode_by_hand(f"{model}/conf/mfcc.conf", "words.txt", decoder, cmvn=False, ivectors=True)
    assert read_transcripts("work/rows/plain/decode_test/hyp.10") == expected and any(expected.values())
