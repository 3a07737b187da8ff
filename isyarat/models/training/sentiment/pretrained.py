"""Loading Hugging Face checkpoints, by hub name or from a folder."""

from collections.abc import Sequence
from pathlib import Path
from pickle import UnpicklingError
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers
from safetensors.numpy import save_file
from transformers import (
    AddedToken,
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
    BertTokenizer,
)
from transformers.utils import SAFE_WEIGHTS_NAME, WEIGHTS_NAME
from transformers.utils.hub import cached_file

from isyarat.errors import IsyaratError
from isyarat.events import LABELS
from isyarat.models.export.bert_graph import first_position
from isyarat.models.sentiment.cleaning import Cleaning, clean
from isyarat.models.sentiment.marking import INDICATOR_MARKERS, ISSUER, NAMED_AGAIN, READ_MARKERS
from isyarat.models.sentiment.outputs import OUTPUTS
from isyarat.models.training.sentiment.labelled import label_named
from isyarat.models.training.sentiment.old_checkpoint import read_old_checkpoint

MAX_TOKENS = 128
# Where a checkpoint's config.json records the cleaning that it was trained with.
CLEANING_KEY = "isyarat_cleaning"
MARKERS_KEY = "isyarat_markers"

# A marker's embedding starts from those of these words.
_MARKER_MEANINGS = {
    ISSUER: "telkom",
    NAMED_AGAIN: "perusahaan",
    INDICATOR_MARKERS["IHSG"]: "indeks saham",
    INDICATOR_MARKERS["IDR"]: "rupiah",
}


def load_base(source: str, seed: int, *, companies: bool = False) -> tuple[Any, Any]:
    """An encoder with a head for the tone, or with `companies` for all our outputs at each token.

    A head is kept only if its labels say that it has these outputs, in any order.
    """
    torch.manual_seed(seed)
    config, outputs = _load(AutoConfig, source), OUTPUTS if companies else LABELS
    had = [label_named(name) or name for _, name in sorted(config.id2label.items())]
    config.id2label, config.label2id = dict(enumerate(outputs)), {name: i for i, name in enumerate(outputs)}
    config.problem_type = "single_label_classification"
    setattr(config, MARKERS_KEY, [])
    model, tokenizer, untrained = _load_model(source, config, per_token=companies, ignore_mismatched_sizes=True)
    if lacking := [name for name in untrained if "embeddings" in name or ".layer." in name]:
        raise IsyaratError(f"{source}: its weights do not fit its config.json ({lacking[0]} is missing or misshapen)")
    encoder = set(model.base_model.modules())
    head = [module for module in model.modules() if isinstance(module, torch.nn.Linear) and module not in encoder][-1]
    if sorted(had) == sorted(outputs):
        for weight in head.parameters():
            weight.data = weight.data[[had.index(name) for name in outputs]]
    else:
        torch.nn.init.normal_(head.weight, std=0.02)
        torch.nn.init.zeros_(head.bias)
    if companies:
        _add_markers(model, tokenizer)
    return model, tokenizer


def marker_ids(model: Any) -> list[int]:
    """The tokens at which a model answers for a subject. A model of tone alone has none."""
    return list(getattr(model.config, MARKERS_KEY, []))


def _add_markers(model: Any, tokenizer: Any) -> None:
    new = [marker for marker in _MARKER_MEANINGS if marker not in tokenizer.get_vocab()]
    sources = [tokenizer(_MARKER_MEANINGS[marker], add_special_tokens=False)["input_ids"] for marker in new]
    tokenizer.add_tokens([AddedToken(marker, lstrip=True, normalized=False) for marker in new])
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    table = model.get_input_embeddings().weight.data
    for marker, ids in zip(new, sources, strict=True):
        table[tokenizer.convert_tokens_to_ids(marker)] = table[ids].sum(0) / len(ids) ** 0.5
    setattr(model.config, MARKERS_KEY, tokenizer.convert_tokens_to_ids(list(READ_MARKERS)))


def load_classifier(source: str) -> tuple[Any, Any]:
    config = _load(AutoConfig, source)
    model, tokenizer, untrained = _load_model(source, config, per_token=bool(getattr(config, MARKERS_KEY, None)))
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


def _load_model(source: str, config: Any, *, per_token: bool, **options: Any) -> tuple[Any, Any, list[str]]:
    tokenizer = _load_tokenizer(source)
    kind = AutoModelForTokenClassification if per_token else AutoModelForSequenceClassification
    options |= {"config": config, "dtype": torch.float32, "output_loading_info": True}
    try:
        model, report = _load(kind, source, **options)
    except IsyaratError as error:
        if not isinstance(error.__cause__, UnpicklingError):
            raise
        with TemporaryDirectory() as folder:
            weights = read_old_checkpoint(Path(cached_file(source, WEIGHTS_NAME) or source))
            save_file(weights, Path(folder, SAFE_WEIGHTS_NAME), metadata={"format": "pt"})
            model, report = _load(kind, folder, **options)
        model.name_or_path = model.config.name_or_path = source
    if len(tokenizer) > (rows := model.get_input_embeddings().num_embeddings):
        raise IsyaratError(f"{source}: its tokenizer has {len(tokenizer)} tokens but its model knows only {rows}")
    if model.config.pad_token_id is None:
        model.config.pad_token_id = tokenizer.pad_token_id or tokenizer.eos_token_id or 0
    return model, tokenizer, sorted([*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])])


def _load_tokenizer(source: str) -> Any:
    # IndoBERT-lite is an ALBERT with a BERT's vocab.txt, which ALBERT's own tokenizer does not look for.
    for kind in (AutoTokenizer, BertTokenizer):
        tokenizer = _load(kind, source)
        # With no vocabulary file, transformers makes a tokenizer that reads every word as unknown.
        if len(tokenizer) > len(tokenizer.all_special_ids) + 1:
            if not hasattr(tokenizer, "backend_tokenizer"):
                raise IsyaratError(f"{source}: its tokenizer cannot be saved as tokenizer.json, which serving needs")
            return tokenizer
    raise IsyaratError(f"{source} has no tokenizer; save tokenizer.json or vocab.txt beside its weights")


def _load(kind: Any, source: str, **options: Any) -> Any:
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        return kind.from_pretrained(source, trust_remote_code=False, **options)
    except Exception as error:  # The hub, the file formats and each architecture raise errors of their own.
        where = "" if Path(source).is_dir() else " (no such folder, so it was sought on huggingface.co)"
        raise IsyaratError(f"cannot load {source}{where}: {str(error).strip().splitlines()[0]}") from error
