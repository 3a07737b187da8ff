"""Readers of results: Redis, webhooks, the web and subscribers."""
