"""All that only `--method=hmm` needs. The registry and the trainer of models import it."""
