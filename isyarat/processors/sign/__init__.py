"""From landmarks to letters and words."""

from isyarat.models.sign import SignModel
from isyarat.models.sign.spelling import Speller
from isyarat.models.sign.words import read_words
from isyarat.processors.sign.stage import SignStage
from isyarat.settings import Settings


def build(settings: Settings) -> SignStage:
    speller = Speller(read_words(settings.sign.word_lists), settings.sign.model)
    return SignStage(SignModel.from_settings(settings).probabilities, speller, settings.sign)
