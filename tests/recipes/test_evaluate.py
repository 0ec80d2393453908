"""`./run.sh evaluate` on each kind of system, against Kaldi's own programs run by hand."""

import json
import os
import re
import shutil
import wave
from pathlib import Path

import kaldiio
import numpy as np
import pytest
import vosk
from support import (
    ROOT,
    assert_tables_close,
    compute_kaldi_features,
    get_cli_error,
    read_code_blocks,
    read_results,
    run_cli_successfully,
    run_examples,
    run_shell,
    write_script,
)

from gvts.experiments.report.experiment import read_experiment
from gvts.experiments.report.wer import count_errors
from gvts.kaldi.datadir import group_by_speaker
from gvts.kaldi.text import read_pairs, read_transcripts, write_pairs

EVALUATE = f"{ROOT}/run.sh evaluate --nj 1"
GMM = "demo/rows/MFCC/model"
GRAPH = "demo/rows/MFCC/graph"
NNET3 = "exp/nnet3/tdnn"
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
ivector-extractor-init --ivector-dim=4 --use-weights=false "gmm-global-to-fgmm $ie/final.dubm - |" $ie/final.ie
ivector-extract-online2 --config=ivector.conf ark:demo/data/train_clean/spk2utt $features ark,scp:iv.ark,iv.scp
model_input.sh ${features#scp:} deltas ark:deltas.ark
awk 'FILENAME == ARGV[1] { id[$1] = $2; next } { for (i = 2; i <= NF; i++) $i = id[$i]; print }' \
  demo/lang/words.txt demo/data/train_clean/text >text.int
gmm-align $gmm/tree $gmm/final.mdl demo/lang/L.fst ark:deltas.ark ark:text.int ark:alignments
ali-to-pdf $gmm/final.mdl ark:alignments ark:- | ali-to-post ark:- ark:posteriors
nnet3-get-egs --num-pdfs=$PDF_COUNT --left-context=6 --right-context=6 --num-frames=8 --online-ivectors=scp:iv.scp \
  --online-ivector-period=10 $features ark:posteriors ark:- | nnet3-shuffle-egs ark:- ark:- |
  nnet3-merge-egs --minibatch-size=32 ark:- ark:egs
nnet3-init network.config - | nnet3-copy --learning-rate=0.002 - - | nnet3-train --use-gpu=no - "ark:cat egs egs |" raw
ali-to-post ark:alignments ark:- | post-to-tacc --per-pdf=true --binary=false $gmm/final.mdl ark:- - |
  sed 's/\\b0\\b/1/g' >priors
nnet3-am-init $gmm/final.mdl raw - | nnet3-am-adjust-priors - priors $nn/final.mdl
echo --norm-means=false >$nn/cmvn_opts
cp -r demo/rows/MFCC/graph $nn/graph_digits
"""


DECODE_GMM = f"""apply-cmvn --utt2spk=ark:$1/utt2spk scp:$1/cmvn.scp scp:$1/feats.scp ark:- | add-deltas ark:- ark:- |
gmm-latgen-faster --acoustic-scale=0.083333 --beam=13 --lattice-beam=6 --allow-partial \
{GMM}/final.mdl {GRAPH}/HCLG.fst ark:- ark:-"""
DECODE_NNET3 = f"""ivector-extract-online2 --config=ivector.conf ark:$1/spk2utt scp:$1/feats.scp ark:- |
copy-feats --compress ark:- ark,scp:iv.ark,iv.scp
nnet3-latgen-faster --online-ivectors=scp:iv.scp --online-ivector-period=10 --allow-partial --beam=15 --lattice-beam=8 \
{NNET3}/final.mdl {GRAPH}/HCLG.fst scp:$1/feats.scp ark:-"""


def write_ivector_config(extractor):
    Path("splice.conf").write_text("--left-context=1\n--right-context=1\n")
    Path("ivector.conf").write_text(
        f"--cmvn-config={extractor}/online_cmvn.conf\n--splice-config=splice.conf\n--lda-matrix={extractor}/final.mat\n"
        f"--global-cmvn-stats={extractor}/global_cmvn.stats\n--diag-ubm={extractor}/final.dubm\n"
        f"--ivector-extractor={extractor}/final.ie\n"
    )


def copy_utterances(keys):
    Path("data/test").mkdir(parents=True)
    for name in ("wav.scp", "text", "utt2spk"):
        write_pairs(
            f"data/test/{name}", {key: value for key, value in read_pairs(f"demo/data/test/{name}") if key in keys}
        )
    write_pairs("data/test/spk2utt", group_by_speaker(dict(read_pairs("data/test/utt2spk"))))


@pytest.fixture(scope="module")
def recipe_directory(tmp_path_factory, demo):
    """A Kaldi recipe's directory with a GMM system, an nnet3 system with i-vectors, and noisy test data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory := tmp_path_factory.mktemp("evaluate"))
        Path("demo").symlink_to(demo)
        for name in ("conf", "exp/nnet3/extractor"):
            Path(name).mkdir(parents=True)
        Path("conf/mfcc.conf").write_text("--use-energy=false  # As in most recipes\n")
        Path("conf/mfcc_hires.conf").write_text("--num-mel-bins=40\n--num-ceps=40\n")
        copy_utterances([key for key, _ in read_pairs("demo/data/test/text") if "-B-" in key][::6])
        run_shell(
            """compute-mfcc-feats --config=conf/mfcc.conf scp:data/test/wav.scp ark:- |
            copy-feats --compress ark:- ark,scp:$PWD/feats.ark,data/test/feats.scp
            cd data/test; compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp ark,scp:$OLDPWD/cmvn.ark,cmvn.scp"""
        )

        pdf_count = run_shell(f"gmm-info {GMM}/final.mdl").stdout.split("pdfs")[1].split()[0]
        frames = ", ".join(f"Offset(input, {offset})" for offset in range(-6, 7, 3))
        Path("network.config").write_text(NETWORK.format(frames=frames, pdf_count=pdf_count))
        kaldiio.save_mat("exp/nnet3/extractor/final.mat", np.eye(13, 39, 13, np.float32))
        write_ivector_config("exp/nnet3/extractor")
        run_shell(TRAIN_NNET3, env={**os.environ, "PDF_COUNT": pdf_count})

        shutil.copytree("exp/nnet3/extractor", "vosk-model/ivector")
        shutil.copytree(GRAPH, "vosk-model/graph")
        run_shell(
            f"""set -e; mkdir vosk-model/{{am,conf}}; cp {NNET3}/final.mdl vosk-model/am
            cp splice.conf vosk-model/ivector
            printf -- '--use-energy=false\\n--dither=0\\n' >vosk-model/conf/mfcc.conf
            printf -- '--beam=12\\n--lattice-beam=2\\n--endpoint.silence-phones=1\\n' >vosk-model/conf/model.conf"""
        )
    return directory


@pytest.fixture
def in_recipe(recipe_directory, monkeypatch):
    monkeypatch.chdir(recipe_directory)


def write_decode_script(name, decoder, lm_weight):
    """From a data directory to words, through the lattices that `decoder` prints."""
    program = "NR == FNR { word[$2] = $1; next } { for (i = 2; i <= NF; i++) $i = word[$i]; print }"
    to_words = f"awk '{program}' {GRAPH}/words.txt -"
    write_script(
        name,
        f"set -eo pipefail\n{decoder} | lattice-scale --inv-acoustic-scale={lm_weight} ark:- ark:- |\n"
        f'lattice-best-path ark:- ark,t:- | {to_words} >"$2"',
    )


def decode_by_hand(decoder, lm_weight):
    write_decode_script("./decode.sh", decoder, lm_weight)
    run_shell("./decode.sh data/test expected")
    return read_transcripts("expected")


def load_features(data):
    return compute_kaldi_features(f"copy-feats scp:{data}/feats.scp")


def test_gmm_system_gets_its_own_number_and_lines_that_give_each_rows_features(in_recipe):
    shutil.copytree("data/test", "data/my test")
    shutil.copy(ROOT / "tests/data/format3.gvts", "my enhancer.gvts")
    output = run_shell(
        f"{EVALUATE} --model {GMM} --test 'data/my test' --enhancer 'my enhancer.gvts' --work gmm"
    ).stdout
    assert read_transcripts("gmm/rows/plain/decode_test/hyp.12") == decode_by_hand(DECODE_GMM, 12)
    assert float(read_results("gmm")["enhanced features"]["Ratio high"]) < 1

    rows = {row.usage: row.name for row in read_experiment(Path("gmm/system/rows.yaml")).rows}
    assert {"features-0.5", "features-1", "live", "gVTS2", "audio"} < set(rows.values())
    recommended = re.match(r"Use `(.*)`", output.splitlines()[-1])[1]
    for line in {recommended, *(line for line, name in rows.items() if name in ("gVTS2", "audio-1", "enhancer"))}:
        shutil.rmtree("data/my test_enhanced", ignore_errors=True)
        run_shell(line)
        data = "'data/my test_enhanced'" if line.startswith("gvts enhance") else "'data/my test'"
        assert_tables_close(load_features(data), load_features(f"gmm/rows/{rows[line]}/test"))
    process = run_shell(f"{EVALUATE} --model {GMM} --test 'data/my test' --work gmm", check=False)
    assert process.returncode and "does not hold the plain features of conf/mfcc.conf" in process.stderr


def test_lda_system_uses_its_transform_and_lattices_for_another_weight(in_recipe):
    """This transform computes the deltas of the GMM system, so the words must be the same as its own."""
    shutil.copytree("demo/rows/MFCC", "lda")
    delta = np.arange(-2, 3) / 10
    filters = np.stack([np.eye(9)[4], np.pad(delta, 2), np.convolve(delta, delta)])
    kaldiio.save_mat("lda/model/final.mat", np.kron(filters, np.eye(13)).astype(np.float32))
    run_shell(f"{EVALUATE} --model lda/model --test data/test --work lda_work --rows plain --cer true --lm-weights 40")
    assert Path("lda_work/system/splice.conf").exists() and "CER" in read_results("lda_work")["plain"]
    assert read_transcripts("lda_work/rows/plain/decode_test/hyp.40") == decode_by_hand(DECODE_GMM, 40)


def test_nnet3_system_gives_the_words_of_a_decode_command(in_recipe):
    """The command extracts each row's own i-vectors."""
    write_decode_script("local/my decode.sh", DECODE_NNET3, 10)
    options = "--test data/test --rows plain,features --feature-config conf/mfcc.conf"
    run_shell(f"{EVALUATE} --model {NNET3} {options} --work nnet3")
    run_shell(f"""{EVALUATE} --decode-command "'local/my decode.sh'" {options} --work command""")
    for row in ("plain", "features"):
        expected = read_transcripts(f"command/rows/{row}/decode_test/hyp.own")
        assert read_transcripts(f"nnet3/rows/{row}/decode_test/hyp.10") == expected
    assert float(read_results("command")["enhanced features"]["Ratio"]) < 1

    write_script("local/my decode.sh", 'echo "ONE TWO" >"$2"')
    process = run_shell(f"""{EVALUATE} --decode-command "'local/my decode.sh'" {options} --work command""", check=False)
    assert process.returncode and "wrote no line of the form" in process.stderr


def transcribe_with_vosk(model, path):
    with wave.open(path) as file:
        recogniser = vosk.KaldiRecognizer(model, file.getframerate())
        chunks = iter(lambda: file.readframes(4000), b"")
        results = [recogniser.Result() for chunk in chunks if recogniser.AcceptWaveform(chunk)]
    return " ".join(json.loads(result)["text"] for result in (*results, recogniser.FinalResult())).split()


def test_vosk_model_is_decoded_by_vosk_from_audio(in_recipe):
    output = run_shell(f"{EVALUATE} --model vosk-model --test data/test --work vosk_work --rows plain,audio-1").stdout
    model = vosk.Model("vosk-model")
    expected = {key: transcribe_with_vosk(model, path) for key, path in read_pairs("data/test/wav.scp")}
    assert read_transcripts("vosk_work/rows/plain/decode_test/hyp.own") == expected
    assert output.splitlines()[-1].startswith(
        "Use `gvts enhance --strength=1 --max-reduction=inf data/test data/test_enhanced`"
    )


def test_vosk_model_needs_no_ivectors_and_its_data_no_speakers(recipe_directory):
    shutil.copytree(recipe_directory / "demo" / GRAPH.removeprefix("demo/"), "flat")
    for name in (f"{NNET3}/final.mdl", "conf/mfcc.conf"):
        shutil.copy(recipe_directory / name, "flat")
    Path("data").mkdir()
    for name in ("wav.scp", "text"):
        shutil.copy(recipe_directory / "data/test" / name, "data")
    for name in ("vosk", "venv"):
        write_script(f"{name}/__init__.py", "open('imported', 'w')")
    run_shell(f"{EVALUATE} --model flat --test data --work work --stop-stage 1")
    assert Path("work/system/decoder").read_text() == "vosk\n" and not Path("imported").exists()
    assert all(key == speaker for key, speaker in read_pairs("work/data/test/utt2spk"))


@pytest.fixture
def quiet_data(recipe_directory):
    """The limit on the reduction leaves more of set B's noise than the tiny nnet3 model can bear, so this is set A."""
    for name in ("demo", "conf", "exp", "vosk-model", "splice.conf", "ivector.conf"):
        Path(name).symlink_to(recipe_directory / name)
    keys = [key for key, _ in read_pairs("demo/data/test/text") if key.endswith("-A")][::4]
    copy_utterances(keys)


def test_vosk_example_decodes_the_streams_audio(quiet_data):
    shutil.copy(next(read_pairs("data/test/wav.scp"))[1], "noisy.wav")
    run_cli_successfully("enhance", "--live", "noisy.wav", "live.wav")
    expected = transcribe_with_vosk(vosk.Model("vosk-model"), "live.wav")
    assert run_examples("With Vosk", "drop-in")["words"] == expected and len(expected) > 1


def test_online2_example_decodes_enhanced_audio(quiet_data):
    shutil.copytree(NNET3, "exp/online")
    shutil.copytree(GRAPH, "exp/online/graph")
    write_script(
        "exp/online/conf/online.conf", "--mfcc-config=conf/mfcc.conf\n--ivector-extraction-config=ivector.conf"
    )
    (command,) = read_code_blocks("drop-in", "With an online decoder", "sh")
    hypotheses = decode_by_hand(command.strip().replace("ark:lattices", "ark:-"), 10)
    references = read_transcripts("data/test/text")
    error_count = sum(errors.total for errors in count_errors(references, hypotheses).values())
    assert error_count < 0.2 * sum(map(len, references.values()))


@pytest.fixture
def get_import_error(recipe_directory):
    """For a copy of the nnet3 system, which a test may damage."""
    for name in ("exp/nnet3", "conf", "data/test"):
        shutil.copytree(recipe_directory / name, name)

    def get_error(*options):
        shutil.rmtree("system", ignore_errors=True)
        return get_cli_error("recipe", "import-system", f"--model={NNET3}", *options, "data/test", "system")

    return get_error


def test_missing_and_ambiguous_parts_are_named(get_import_error):
    assert "gives 40 columns, which do not fit" in get_import_error("--feature-config=conf/mfcc_hires.conf")
    Path("conf/plp.conf").touch()
    assert "more than one feature config" in get_import_error()
    assert "does not hold the plain features of conf/plp.conf" in get_import_error("--feature-config=conf/plp.conf")
    assert "gives 23 columns" in get_import_error("--feature-config=conf/mfcc.conf", "--feature-type=fbank")
    Path("conf/mfcc.conf").write_text("--use-energy=false\n--low-freq=60\n")
    assert "does not hold the plain features" in get_import_error("--feature-config=conf/mfcc.conf")
    Path("exp/nnet3/extractor/final.dubm").unlink()
    assert "final.dubm is missing" in get_import_error()
    shutil.rmtree("exp/nnet3/extractor")
    assert "found no i-vector extractor" in get_import_error()
    shutil.copytree(f"{NNET3}/graph_digits", f"{NNET3}/graph_other")
    assert "graph_other; choose by --graph" in get_import_error()
    Path(NNET3, "final.mdl").write_text("text")
    assert "is not a GMM or nnet3 acoustic model" in get_import_error()


def test_stored_features_are_not_accepted_unchecked(get_import_error):
    write_pairs("data/test/wav.scp", {key: "missing.wav" for key, _ in read_pairs("data/test/wav.scp")})
    assert "cannot be checked" in get_import_error()


def test_named_parts_get_kaldis_checks(get_import_error):
    Path(NNET3, "final.ie.id").write_text("0123\n")
    assert "was not trained with" in get_import_error("--extractor=exp/nnet3/extractor")
    Path(NNET3, "phones.txt").write_text("<eps> 0\na 1\n")
    Path(NNET3, "graph_digits/phones.txt").write_text("<eps> 0\nb 1\n")
    assert "other phones or pdfs" in get_import_error(f"--graph={NNET3}/graph_digits")
    Path(NNET3, "phones.txt").unlink()
    Path(NNET3, "graph_digits/num_pdfs").write_text("1\n")
    assert "other phones or pdfs" in get_import_error(f"--graph={NNET3}/graph_digits")


def test_our_own_config_is_not_taken_for_the_users(get_import_error, monkeypatch):
    shutil.rmtree("conf")
    directory = Path.cwd()
    monkeypatch.chdir(ROOT)
    arguments = f"--model={directory / NNET3}", directory / "data/test", directory / "system"
    assert "found no feature config" in get_cli_error("recipe", "import-system", *arguments)


@pytest.mark.parametrize("name", ["final.alimdl", "final.fmpe", "final.mat", "conf/online.conf"])
def test_other_kinds_of_system_are_refused(name, get_import_error):
    Path(NNET3, "conf").mkdir()
    Path(NNET3, name).touch()
    assert "--decode-command" in get_import_error()


def test_recurrent_model_is_refused(get_import_error):
    recurrence = "Sum(affine, IfDefined(Offset(relu, -1)))"
    Path("edit.config").write_text(f"component-node name=relu component=relu input={recurrence}\n")
    run_shell(f"nnet3-am-copy --nnet-config=edit.config {NNET3}/final.mdl {NNET3}/final.mdl")
    assert re.search("is recurrent.*--decode-command", get_import_error())
