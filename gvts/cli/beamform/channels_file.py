"""The recordings of BeamformIt's channels file, which Kaldi's recipes write."""

from dataclasses import replace
from pathlib import Path

from gvts.cli.beamform.job import BeamformJob
from gvts.cli.entry_loop import EntryLoop
from gvts.errors import require
from gvts.files.outputs import Outputs
from gvts.files.permissions import make_directory_like
from gvts.kaldi.tables import Loaded
from gvts.kaldi.text import read_pairs, split_fields


def beamform_listed_recordings(job: BeamformJob, source: str, target: str) -> None:
    """Parallel jobs share the output directory. Each checks the whole list, and then processes its own part."""
    options = job.options
    require(Path(source).is_dir(), f"{source} is not a directory; for absolute paths in --channels-file, give /")
    require(options.part <= options.part_count, f"--part={options.part} is past --part-count={options.part_count}")
    require("%s" in options.output_name, f"--output-name={options.output_name} has no %s")
    lines = read_pairs(options.channels_file)
    inputs = {key: [Path(source, name) for name in split_fields(rest)] for key, rest in lines}
    require(inputs, f"{options.channels_file} is empty")
    targets = {key: _format_target(Path(target), options.output_name, key) for key in inputs}
    require(len(set(targets.values())) == len(targets), f"two lines of {options.channels_file} name the same output")
    keys = list(inputs)[options.part - 1 :: options.part_count]
    with Outputs(inputs=[options.channels_file, *(path for paths in inputs.values() for path in paths)]) as outputs:
        for key in keys:
            outputs.check_target(targets[key], overwrite=options.overwrite)

    def write_recording(key: str, paths: list[Path]) -> None:
        audio = job.open_files(paths)._replace(subtype="PCM_16")  # Kaldi reads no other encoding.
        make_directory_like(targets[key].parent, paths[0].parent)
        with Outputs(inputs=[*paths, *job.inputs]) as outputs:
            job.write(job.process(key, audio), targets[key], outputs, options.overwrite)

    read_options = replace(job.read_options, allow_empty=options.part_count > 1)
    loop = EntryLoop(options.channels_file, read_options, options.count_workers(source))
    loop.run(write_recording, [(key, Loaded(inputs[key])) for key in keys])


def _format_target(directory: Path, template: str, key: str) -> Path:
    name = Path(template.replace("%s", key) + ".wav")
    require(not name.is_absolute() and ".." not in name.parts, f"the output {name} would lie outside {directory}")
    return directory / name
