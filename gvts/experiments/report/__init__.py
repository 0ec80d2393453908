"""WER tables and plots."""
