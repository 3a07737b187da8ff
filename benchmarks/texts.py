"""The bundled model's input, so that a peer has as few tokens to read as we have."""

from functools import cache

from isyarat.models.sentiment.cleaning import news
from isyarat.models.training.sentiment.task import Task
from isyarat.settings import Settings


@cache
def _task() -> Task:
    return Task.with_companies(Settings())


def marked(title: str) -> str:
    return _task().mark(title).text


def prepared(title: str) -> str:
    return news(marked(title))
