"""Kafka through kafka-python: connection settings, topics, and the bus."""
