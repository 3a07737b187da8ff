"""Isyarat and its alternatives on real Kafka."""
