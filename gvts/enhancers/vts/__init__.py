"""The Vector Taylor Series methods, which match each utterance against a model of clean speech."""
