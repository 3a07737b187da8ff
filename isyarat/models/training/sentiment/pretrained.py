"""Loading Hugging Face checkpoints, by hub name or from a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from isyarat.errors import IsyaratError
from isyarat.events import LABELS
from isyarat.models.sentiment.cleaning import Cleaning, clean
from isyarat.models.training.sentiment.bert_graph import first_position
from isyarat.models.training.sentiment.labelled import label_named

MAX_TOKENS = 128
# Where a checkpoint's config.json records the cleaning that it was trained with.
CLEANING_KEY = "isyarat_cleaning"


def load_base(source: str, seed: int) -> tuple[Any, Any]:
    """An encoder with a head for our labels. A head that already has them, in any order, is kept."""
    torch.manual_seed(seed)
    config = _load(AutoConfig, source)
    had = [label_named(name) for _, name in sorted(config.id2label.items())]
    config.id2label, config.label2id = dict(enumerate(LABELS)), {label: i for i, label in enumerate(LABELS)}
    config.problem_type = "single_label_classification"
    model, tokenizer, untrained = _load_model(source, config=config, ignore_mismatched_sizes=True)
    if lacking := [name for name in untrained if "embeddings" in name or ".layer." in name]:
        raise IsyaratError(f"{source}: its weights do not fit its config.json ({lacking[0]} is missing or misshapen)")
    if len(had) == len(LABELS) and set(had) == set(LABELS):
        head = [module for module in model.modules() if isinstance(module, torch.nn.Linear)][-1]
        for weight in head.parameters():
            weight.data = weight.data[[had.index(label) for label in LABELS]]
    return model, tokenizer


def load_classifier(source: str) -> tuple[Any, Any]:
    model, tokenizer, untrained = _load_model(source)
    if untrained:
        raise IsyaratError(
            f"{source} is not a fine-tuned classifier: it has no {untrained[0]}; "
            "`isyarat train sentiment --base` can fine-tune it"
        )
    if model.config.num_labels < 2 or model.config.problem_type not in (None, "single_label_classification"):
        raise IsyaratError(f"{source} does not pick one label out of several, so it cannot serve as a sentiment model")
    return model.eval(), tokenizer


def max_tokens(config: Any) -> int:
    return min(MAX_TOKENS, int(getattr(config, "max_position_embeddings", 2 * MAX_TOKENS)) - first_position(config))


def tokenise(model: Any, tokenizer: Any, texts: Sequence[str], cleaning: Cleaning) -> list[list[int]]:
    cleaned = [clean(text, cleaning) for text in texts]
    return list(tokenizer(cleaned, truncation=True, max_length=max_tokens(model.config))["input_ids"])


def _load_model(source: str, **options: Any) -> tuple[Any, Any, list[str]]:
    tokenizer = _load(AutoTokenizer, source)
    # With no vocabulary file, transformers makes a tokenizer that reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise IsyaratError(f"{source} has no tokenizer; save tokenizer.json or vocab.txt beside its weights")
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise IsyaratError(f"{source}: its tokenizer cannot be saved as tokenizer.json, which serving needs")
    model, report = _load(
        AutoModelForSequenceClassification, source, dtype=torch.float32, output_loading_info=True, **options
    )
    if len(tokenizer) > (rows := model.get_input_embeddings().num_embeddings):
        raise IsyaratError(f"{source}: its tokenizer has {len(tokenizer)} tokens but its model knows only {rows}")
    if model.config.pad_token_id is None:
        model.config.pad_token_id = tokenizer.pad_token_id or tokenizer.eos_token_id or 0
    return model, tokenizer, sorted([*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])])


def _load(kind: Any, source: str, **options: Any) -> Any:
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        return kind.from_pretrained(source, trust_remote_code=False, **options)
    except Exception as error:  # The hub, the file formats and each architecture raise errors of their own.
        where = "" if Path(source).is_dir() else " (no such folder, so it was sought on huggingface.co)"
        raise IsyaratError(f"cannot load {source}{where}: {str(error).strip().splitlines()[0]}") from error
