"""The rows of `./run.sh evaluate`, each with the command line that makes its data directory for the user."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from gvts.experiments.pretrained.features import FeatureConfig
from gvts.experiments.report.experiment import Row

_NO_LIMIT = "--max-reduction=inf"


@dataclass(frozen=True)
class RowBuilder:
    data: Path  # The user's data directory
    config: FeatureConfig | None  # None if the recogniser takes audio
    pitch_config: str
    enhancer: str  # The user's model, or empty
    enhancer_link: str  # Its name in a row's command, which is split at spaces
    skip_bad: bool

    def list_rows(self) -> list[Row]:
        rows = [Row("plain", self._format_plain_command())]
        if self.config:
            rows += [
                self._build_feature_row("features", "enhanced features"),
                self._build_feature_row("features-0.5", "features, strength 0.5", "--strength=0.5"),
                self._build_feature_row("features-1", "features, strength 1", "--strength=1"),
                self._build_feature_row("dereverberated", "dereverberation alone", "--method=none"),
                self._build_feature_row("no-dereverberation", "features, no dereverberation", "--dereverberate=false"),
                self._build_feature_row("live", "live features", "--live"),
                self._build_feature_row("gVTS2", "gVTS2", "--method=gvts2", "--keep-level"),
            ]
        rows += [
            self._build_audio_row("audio", "enhanced audio"),
            self._build_audio_row("audio-1", "audio, strength 1, no limit", "--strength=1", _NO_LIMIT),
        ]
        if not self.config:
            rows += [
                self._build_audio_row("audio-0.5", "audio, strength 0.5, no limit", "--strength=0.5", _NO_LIMIT),
                self._build_audio_row("dereverberated", "dereverberation alone", "--method=none"),
                self._build_audio_row("no-dereverberation", "audio, no dereverberation", "--dereverberate=false"),
                self._build_audio_row("live", "live audio", "--live"),
                self._build_audio_row("gVTS2", "gVTS2 audio", "--method=gvts2"),
            ]
        if self.enhancer:
            build_row = self._build_feature_row if self.config else self._build_audio_row
            rows.append(build_row("enhancer", "your enhancer", uses_enhancer=True))
        return rows

    def _format_plain_command(self) -> str:
        return f"gvts compute-{self.config.kind}" if self.config else "none"

    def _format_script_line(self, options: list[str], data: Path) -> str:
        assert self.config
        words = ["make_gmfcc.sh", *options, f"--{self.config.kind}-config", str(self.config.path)]
        if self.pitch_config:
            words += ["--pitch-config", self.pitch_config]
        if self.skip_bad:
            words += ["--skip-bad", "true"]
        return shlex.join([*words, str(data)])

    def _build_feature_row(self, name: str, label: str, *options: str, uses_enhancer: bool = False) -> Row:
        assert self.config
        command = ["gvts", "compensate", *options]
        script_options = ["--output", self.config.kind]
        if all(option.startswith(("--strength=", "--dereverberate=", "--method=none")) for option in options):
            script_options += options
        else:
            script_options += ["--front-end", " ".join(command)]
        if uses_enhancer:
            script_options += ["--model", self.enhancer]
            command.append(self.enhancer_link)
        features = " ".join([*command, f"--output={self.config.kind}", "--inherit=false"])
        return Row(name, features, label, usage=self._format_script_line(script_options, self.data))

    def _build_audio_row(self, name: str, label: str, *options: str, uses_enhancer: bool = False) -> Row:
        command = ["gvts", "enhance", *options]
        printed = [*command, "--skip-bad"] if self.skip_bad else list(command)
        if uses_enhancer:
            command.append(f"--model={self.enhancer_link}")
            printed.append(f"--model={self.enhancer}")
        target = Path(f"{self.data}_enhanced")
        usage = shlex.join([*printed, str(self.data), str(target)])
        if self.config:
            usage += " && " + self._format_script_line(["--front-end", self._format_plain_command()], target)
        return Row(name, self._format_plain_command(), label, audio=" ".join(command), usage=usage)
