"""The usage of gvts beamform."""

from gvts.cli.audio_jobs.modes import BATCH_MODES, Modes, select_mode
from gvts.cli.beamform.channels_file import beamform_listed_recordings
from gvts.cli.beamform.job import BeamformJob, BeamformOptions
from gvts.cli.tool import define_tool
from gvts.errors import require
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine


def beamform_files(job: BeamformJob, *names: str) -> None:
    *sources, target = names
    audio = job.open_files(sources)
    with Outputs(inputs=[*sources, *job.inputs]) as outputs:
        job.write(job.process(target, audio), target, outputs, job.options.overwrite)


_process_directory, _DIRECTORY_OPTIONS = BATCH_MODES["directory"]
_MODES: Modes = BATCH_MODES | {
    "file": (beamform_files, {"overwrite", "full_scale", "num_threads"}),
    "directory": (_process_directory, _DIRECTORY_OPTIONS | {"channel_suffixes"}),
    "channels file": (beamform_listed_recordings, _DIRECTORY_OPTIONS | {"output_name", "part", "part_count"}),
}


@define_tool("<input>... <output>", BeamformOptions)
def run(line: CommandLine) -> None:
    """Example: array.wav clean.wav

    array.wav clean.wav                           a file with several channels
    a.CH1.wav a.CH2.wav clean.wav                 a file for each channel
    arrays/ clean/                                each audio file in a directory
    --channel-suffixes=.CH1,.CH2 arrays/ clean/   a directory with a file for each channel
    --channels-file=channels arrays/ clean/       the files that BeamformIt's channels file lists
    data/test data/test_clean                     a Kaldi data directory, to a new one
    scp:wav.scp ark:-                             a table, to a wave archive or to a new directory
    """
    function = select_mode(line, _MODES)
    if len(line.arguments) > 2:
        require(function is beamform_files, "several inputs must be files, one for each channel")
        # A pattern such as *.CH?.wav with no output after it would name a channel's file as the output.
        require(not line.user_options.get("overwrite"), "--overwrite is for one input; delete the earlier output")
    function(BeamformJob(line), *line.arguments)
