"""From headlines to verdicts: one for the headline, and one for each subject that it names."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import asdict

from isyarat.events import LABELS, Headline, Mention, Probabilities, Sentiment
from isyarat.identity import headline_id
from isyarat.models.companies import Linker, Title, load_companies, passages
from isyarat.models.sentiment import SentimentModel
from isyarat.settings import Settings


class HeadlineScorer:
    def __init__(self, settings: Settings) -> None:
        self._linker = Linker(load_companies(settings))
        chosen = settings.sentiment
        self.model = SentimentModel(
            chosen.model, device=chosen.device, threads=chosen.threads, batch_size=chosen.batch_size
        )

    def score(self, headlines: Sequence[Headline], received_at: Sequence[datetime]) -> list[Sentiment]:
        if not headlines:
            return []
        titles = (Title(headline.title) for headline in headlines)
        subjects = [passages(title, self._linker.link(title)) for title in titles]
        # Most subjects are judged on the whole title, so each distinct text goes through the model once.
        texts = dict.fromkeys(headline.title for headline in headlines)
        texts.update(dict.fromkeys(passage.text for found in subjects for passage in found))
        predicted = self.model.predict(list(texts)).astype(float)
        labels = [LABELS[index] for index in predicted.argmax(axis=1).tolist()]
        shares = predicted.round(4).tolist()
        scores = [round(positive - negative, 4) for negative, _, positive in shares]
        rows = {text: row for row, text in enumerate(texts)}

        results = []
        for headline, at, found in zip(headlines, received_at, subjects, strict=True):
            row = rows[headline.title]
            verdict = {
                "id": headline_id(headline, at),
                "received_at": at,
                "label": labels[row],
                "probabilities": Probabilities(*shares[row]),
                "score": scores[row],
                "tickers": [
                    Mention(ticker, labels[rows[text]], relevance, scores[rows[text]])
                    for ticker, text, relevance in found
                ],
                "model": self.model.name,
            }
            results.append(Sentiment(**asdict(headline) | verdict))
        return results
