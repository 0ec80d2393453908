"""The tools under `gvts recipe`, which only the recipes need."""
