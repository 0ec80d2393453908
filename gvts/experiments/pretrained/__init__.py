"""A user's trained Kaldi or Vosk system: finding its parts, and describing them for decode_pretrained.sh."""
