"""gvts beamform: one channel from a microphone array."""
