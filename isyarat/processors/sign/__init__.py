"""From landmarks to letters and words."""

from isyarat.infra.runtime import health
from isyarat.models.sign import SignModel
from isyarat.models.sign.sequence import SequenceModel
from isyarat.models.sign.spelling import Speller
from isyarat.models.sign.words import read_words
from isyarat.processors.sign.stage import SignStage
from isyarat.settings import Settings


def build(settings: Settings) -> SignStage:
    sign = settings.sign
    speller = Speller(read_words(sign.word_lists), sign.model)
    model = SignModel.from_settings(settings)
    health.note_model("sign", model.name, model.provider)
    return SignStage(model, SequenceModel(sign.model, device=sign.device, threads=sign.threads), speller, sign)
