"""Both pipelines under load on real Kafka and Redis, while faults are injected. `make chaos` runs it in full."""
