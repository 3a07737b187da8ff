"""What a role's process needs to run: health, metrics, logs, threads and signals."""
