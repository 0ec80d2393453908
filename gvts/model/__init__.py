"""The model of clean speech: its parts, its file, and the shipped models."""
