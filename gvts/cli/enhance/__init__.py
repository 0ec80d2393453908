"""gvts enhance: noisy audio to cleaner audio."""
