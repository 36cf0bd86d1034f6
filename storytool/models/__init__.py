"""The models: their architectures, input formats, checkpoints and decoding."""
