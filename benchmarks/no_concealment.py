"""The gvts command without the concealment of dropouts, to measure what that gains.

Usage: no_concealment.py compensate [options] ...
"""

from unittest.mock import patch

from gvts.cli.main import main

if __name__ == "__main__":
    with patch("gvts.enhancers.vts.chunks.conceal_dropouts", lambda frames, _: frames):
        main()
