"""The stage from `sentiment` to `signals` and `alerts`."""

from isyarat.events import Sentiment, Tick
from isyarat.models.companies import load_companies
from isyarat.processors.market.stage import MarketStage
from isyarat.processors.market.state import MARKET, MarketState
from isyarat.processors.stage import Stage
from isyarat.settings import Settings

__all__ = ["MARKET", "MarketState", "build"]


def build(settings: Settings) -> Stage[Sentiment | Tick, MarketState]:
    return MarketStage(settings.market, load_companies(settings))
