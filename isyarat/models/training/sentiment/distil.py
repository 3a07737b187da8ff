"""Teaching a small model to answer as large ones do, on real headlines and made-up ones."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isyarat.events import LABELS
from isyarat.models.companies import load_companies
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sentiment.cleaning import Cleaning, clean, has_words
from isyarat.models.sentiment.model import to_probabilities
from isyarat.models.training.sentiment.augment import Augmenter
from isyarat.models.training.sentiment.export import require_vacant
from isyarat.models.training.sentiment.finetune import examples, load_unseen_base, publish
from isyarat.models.training.sentiment.labelled import Row
from isyarat.models.training.sentiment.loop import Examples, fit
from isyarat.models.training.sentiment.pretrained import tokenise
from isyarat.models.training.sentiment.progress import progress
from isyarat.models.training.sentiment.recipe import Schedule, Student
from isyarat.models.training.sentiment.splits import Split, near_copy_test
from isyarat.models.training.sentiment.student import make_student, require_cuttable
from isyarat.models.training.sentiment.teachers import blended_logits, require_unseen
from isyarat.settings import Settings

log = logging.getLogger(__name__)

CLEANING: Cleaning = "market"
# Softened answers also show which wrong label came close.
SOFTENING = 2.0
# The part of a labelled row's target that is its label; the rest is the teachers' answer.
LABEL_SHARE = 0.3
RESTATEMENTS = 2
POSTS_PER_ROW = 0.6


def distil(
    split: Split,
    unlabelled: Sequence[str],
    teacher_folders: Sequence[Path],
    student: Student,
    schedule: Schedule,
    settings: Settings,
    out: Path,
) -> dict[str, Any]:
    require_vacant(out)
    chosen = settings.sentiment
    teachers = [SentimentModel(folder, device=chosen.device, threads=chosen.threads) for folder in teacher_folders]
    for folder in teacher_folders:
        require_unseen(folder, split)
    model, tokenizer = load_unseen_base(student.base, split, schedule.seed)
    require_cuttable(model, tokenizer, student.layers)

    is_held_out = near_copy_test([*split.development, *split.test])
    labelled = [clean(row.text, CLEANING) for row in split.train]
    # Teachers read a real headline as it was written, since they may have been trained with another cleaning.
    real = {clean(text, CLEANING): text for text in unlabelled if has_words(text) and not is_held_out(text)}
    tickers = [ticker for ticker, company in load_companies(settings).items() if company.is_issuer]
    augmenter = Augmenter(labelled, list(real), tickers, schedule.seed)
    varied = dict.fromkeys(augmenter.vary(text) for _ in range(student.augment) for text in labelled)
    made_up = [text for text in varied if has_words(text) and not is_held_out(text)]

    asked = [*(row.text for row in split.train), *real.values(), *made_up]
    logits, blend = blended_logits(teachers, split, asked, out / "answers")
    targets = to_probabilities(logits, LABELS, SOFTENING)
    targets[: len(labelled)] = (1 - LABEL_SHARE) * targets[: len(labelled)] + LABEL_SHARE * _one_hot(split.train)

    restated = [
        (text, place)
        for place, row in list(enumerate(split.train)) * RESTATEMENTS
        if not is_held_out(text := augmenter.restate(labelled[place], row.text))
    ]
    posts = augmenter.posts(round(POSTS_PER_ROW * len(labelled)))
    texts = [*asked, *(text for text, _ in restated), *(row.text for row in posts)]
    targets = np.concatenate([targets, targets[[place for _, place in restated]], 0.85 * _one_hot(posts) + 0.05])
    counts = {"unlabelled": len(real), "made_up": len(made_up), "restated": len(restated), "posts": len(posts)}
    log.info("the student learns from %d texts: %d labelled, %s", len(texts), len(labelled), counts)

    corpus = [*labelled, *real, *(text for text, _ in restated), *(row.text for row in posts)]
    tokenizer = make_student(model, tokenizer, corpus, student.layers, student.vocabulary)
    lessons = Examples(tokenise(model, tokenizer, texts, CLEANING), targets.astype(np.float32))
    development = examples(model, tokenizer, split.development, CLEANING)
    with progress("training") as advance:
        # Softened targets leave no overconfidence, and on a few hundred rows loss is far steadier than accuracy.
        history = fit(model, lessons, development, schedule, out, advance, judged_by="loss")
    recipe = {**asdict(student), **asdict(schedule), "teachers": blend, "texts": counts}
    result = publish(model, tokenizer, split, CLEANING, history, out, recipe)
    shutil.rmtree(out / "answers")
    return result


def _one_hot(rows: Sequence[Row]) -> NDArray[np.float64]:
    return np.eye(len(LABELS))[[row.label for row in rows]]
