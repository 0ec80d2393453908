"""The `gvts` command: one small module a tool."""
