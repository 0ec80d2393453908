"""Audio files, sample scales and resampling."""
