"""Training, distilling and exporting sentiment models. Serving never imports this package."""
