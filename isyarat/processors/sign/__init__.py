"""From landmarks to letters and words."""

from isyarat.infra.runtime import health
from isyarat.models.sign import SignModel
from isyarat.models.sign.spelling import Speller
from isyarat.models.sign.words import read_words
from isyarat.processors.sign.stage import SignStage
from isyarat.settings import Settings


def build(settings: Settings) -> SignStage:
    speller = Speller(read_words(settings.sign.word_lists), settings.sign.model)
    model = SignModel.from_settings(settings)
    health.note_model("sign", model.name, model.provider)
    return SignStage(model.probabilities, speller, settings.sign)
