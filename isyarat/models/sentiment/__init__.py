"""Serving a sentiment model from its folder."""

from isyarat.models.sentiment.model import BUNDLED, SentimentModel

__all__ = ["BUNDLED", "SentimentModel"]
