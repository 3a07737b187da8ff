"""The labels and invented headlines that the bundled sentiment model learns from."""
