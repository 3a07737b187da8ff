"""A real Kafka and a real Redis on this machine, for `demo`, `up` and the tests."""
