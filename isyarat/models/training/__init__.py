"""Training, export and evaluation. Serving never imports this package."""
