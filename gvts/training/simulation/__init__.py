"""Random noise, reverberation, channels and edits, applied to waveforms."""
