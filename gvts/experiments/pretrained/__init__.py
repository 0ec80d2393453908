"""A user's trained recogniser: its parts and features, and the rows that `./run.sh evaluate` tries on it."""
