"""Training, exporting and judging the sign model."""
