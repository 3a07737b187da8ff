"""What every role shares: the bus, Redis, the runtime and the local stack."""
