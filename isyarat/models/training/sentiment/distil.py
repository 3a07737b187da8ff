"""Teaching a small model to answer as large ones do, on real headlines and made-up ones."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from isyarat.models.companies import load_companies
from isyarat.models.export.sentiment import require_vacant
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sentiment.cleaning import clean, has_words
from isyarat.models.sentiment.outputs import EVENT, GROUPS, TOPIC, Table, split_rows, to_probabilities
from isyarat.models.training.sentiment.augment import Augmenter
from isyarat.models.training.sentiment.finetune import load_unseen_base, publish, tokenised
from isyarat.models.training.sentiment.loop import fit
from isyarat.models.training.sentiment.progress import progress
from isyarat.models.training.sentiment.recipe import Schedule, Student
from isyarat.models.training.sentiment.splits import Split, near_copy_test
from isyarat.models.training.sentiment.student import make_student, require_cuttable
from isyarat.models.training.sentiment.task import Example, Task
from isyarat.models.training.sentiment.teachers import blended_logits, require_unseen
from isyarat.settings import Settings

log = logging.getLogger(__name__)

# Softened answers also show which wrong label came close.
SOFTENING = 2.0
# Where a row has a label, this part of its target is that label, and the rest is the teachers' answer.
LABEL_SHARE = 0.55
JOINED_PER_ROW = 0.08
POSTS_PER_ROW = 0.6
MOST_POSTS = 3_000


def distil(
    split: Split,
    unlabelled: Sequence[str],
    teacher_folders: Sequence[Path],
    student: Student,
    task: Task,
    schedule: Schedule,
    settings: Settings,
    out: Path,
) -> dict[str, Any]:
    require_vacant(out)
    chosen = settings.sentiment
    teachers = [SentimentModel(folder, device=chosen.device, threads=chosen.threads) for folder in teacher_folders]
    for folder in teacher_folders:
        require_unseen(folder, split)
    model, tokenizer = load_unseen_base(student.base, split, task, schedule.seed)
    require_cuttable(model, tokenizer)

    is_held_out = near_copy_test(
        text for row in (*split.development, *split.test) for text in {row.text, task.mark(row.text).text}
    )
    titles = [row.text for row in split.train]
    real = [text for text in dict.fromkeys(unlabelled) if has_words(text) and not is_held_out(text)]
    augmenter = Augmenter(titles, real, schedule.seed)
    varied = dict.fromkeys(augmenter.vary(text) for _ in range(student.augment) for text in titles)
    made_up = [text for text in varied if has_words(text) and not is_held_out(text)]

    logits, blend = blended_logits(teachers, split, task, [*titles, *real, *made_up], out / "answers")
    answers = _softened(logits)
    labelled = [_blended(task.example(row), answer) for row, answer in zip(split.train, answers, strict=False)]
    others = [
        Example(task.mark(text).text, answer)
        for text, answer in zip(real + made_up, answers[len(titles) :], strict=True)
    ]
    tickers = [ticker for ticker, company in load_companies(settings).items() if company.is_issuer]
    posts = augmenter.posts(min(round(POSTS_PER_ROW * len(titles)), MOST_POSTS), tickers)
    invented = {
        "restated": augmenter.restate(labelled[::2]),
        "joined": augmenter.join(labelled, round(JOINED_PER_ROW * len(titles))),
        "posts": task.examples(posts),
    }
    invented = {name: [each for each in made if not is_held_out(each.text)] for name, made in invented.items()}
    examples = [*labelled, *others, *chain.from_iterable(invented.values())]
    counts = {"unlabelled": len(real), "made_up": len(made_up)} | {name: len(made) for name, made in invented.items()}
    log.info("the student learns from %d texts: %d labelled, %s", len(examples), len(labelled), counts)

    corpus = [clean(each.text, task.cleaning) for each in (*labelled, *others[: len(real)], *invented["posts"])]
    tokenizer = make_student(model, tokenizer, corpus, student)
    training, development = (
        tokenised(model, tokenizer, part, task) for part in (examples, task.examples(split.development))
    )
    with progress("training") as advance:
        # Softened targets leave no overconfidence, and on a few hundred rows loss is far steadier than accuracy.
        history = fit(model, training, development, schedule, out, advance, judged_by="loss")
    recipe = {**asdict(student), **asdict(schedule), "teachers": blend, "texts": counts}
    result = publish(model, tokenizer, split, task, history, out, recipe)
    shutil.rmtree(out / "answers")
    return result


def _softened(logits: Sequence[Table]) -> list[Table]:
    tables = split_rows(to_probabilities(np.concatenate(logits) / SOFTENING).astype(np.float32), map(len, logits))
    for table in tables:
        # A headline has no event, and a subject no topic, so what a teacher says of them means nothing.
        table[0, EVENT] = table[1:, TOPIC] = 0
    return tables


def _blended(example: Example, answer: Table) -> Example:
    target = answer.copy()
    for group in GROUPS:
        known = example.target[:, group].any(1)
        target[known, group] += LABEL_SHARE * (example.target - answer)[known, group]
    return Example(example.text, target)
