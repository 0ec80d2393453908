"""Applying gains by mel band to a recording, to give bands under any feature settings, or audio."""
