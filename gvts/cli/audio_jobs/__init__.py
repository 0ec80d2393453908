"""What `enhance` and `beamform` share: the kinds of input, and writing audio for each."""
