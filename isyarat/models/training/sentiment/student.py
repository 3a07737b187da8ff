"""Cutting a pretrained encoder down to a student: fewer and narrower layers, and a vocabulary for Indonesian."""

import json
import re
import string
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
import wordfreq
from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing
from transformers import PreTrainedTokenizerFast

from isyarat.errors import IsyaratError
from isyarat.models.export import bert_graph
from isyarat.models.sentiment.marking import READ_MARKERS
from isyarat.models.training.sentiment.pretrained import MARKERS_KEY, MAX_TOKENS, marker_ids
from isyarat.models.training.sentiment.pruning import narrow
from isyarat.models.training.sentiment.recipe import Student

# A word this common gets a token of its own: a shallow model is poor at assembling words, and texts get shorter.
WHOLE_WORD_COUNT = 4
# General text counts as this many words of each language, so that the vocabulary reaches past the corpus.
GENERAL_WORDS = {"id": 2_000_000, "en": 30_000}
_PRUNED_ON = 1_500
_WORD = re.compile(r"[^\s,:?!]+|[,:?!]")
_ALPHABET = string.ascii_lowercase + string.digits + string.punctuation


def require_cuttable(model: Any, tokenizer: Any) -> None:
    config, kind = model.config, type(tokenizer.backend_tokenizer.model).__name__
    if config.model_type != "bert" or not bert_graph.fits(config):
        raise IsyaratError(f"a student must start from a BERT, and {model.name_or_path} is {config.model_type}")
    if kind not in ("Unigram", "WordPiece"):
        raise IsyaratError(f"cannot cut the {kind} vocabulary of {model.name_or_path}")


def make_student(model: Any, tokenizer: Any, corpus: Sequence[str], student: Student) -> Any:
    """Cut the model in place, and return its new tokenizer. `corpus` is cleaned text."""
    config, vocabulary = model.config, student.vocabulary
    layers = min(student.layers, config.num_hidden_layers)
    if layers == config.num_hidden_layers and len(tokenizer) <= vocabulary:
        # An earlier student that goes on learning keeps every word and every unit that it has.
        return tokenizer
    # The lower layers work together as they are; layers picked from all over would have to learn to.
    model.bert.encoder.layer = model.bert.encoder.layer[:layers]
    config.num_hidden_layers = layers

    description = json.loads(tokenizer.backend_tokenizer.to_str())
    pieces = _choose_pieces(tokenizer, corpus, vocabulary, "▁" if description["model"]["type"] == "Unigram" else "")
    old = model.get_input_embeddings().weight.data
    table = torch.stack([old[ids].sum(0) / len(ids) ** 0.5 for ids in pieces.values()])
    model.set_input_embeddings(torch.nn.Embedding.from_pretrained(table, freeze=False))  # type: ignore[no-untyped-call]
    cut = _cut_tokenizer(tokenizer, description, pieces)
    config.vocab_size, config.pad_token_id = len(pieces), cut.pad_token_id
    if marker_ids(model):
        setattr(config, MARKERS_KEY, cut.convert_tokens_to_ids(list(READ_MARKERS)))
    sample = list(corpus[:: 1 + len(corpus) // _PRUNED_ON])
    narrow(model, cut(sample, truncation=True)["input_ids"], student.width)
    return cut


def _choose_pieces(tokenizer: Any, corpus: Sequence[str], size: int, word_start: str) -> dict[str, list[int]]:
    """The most used pieces, each with the ids that it stood for in the old vocabulary."""
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_padding()
    seen = Counter(word for text in corpus for word in _WORD.findall(text))
    uses = {word: float(count) for word, count in seen.items()}
    for language, total in GENERAL_WORDS.items():
        for word in wordfreq.top_n_list(language, 30_000 if language == "id" else 5_000):
            if word.isascii() and word.isalpha():
                uses[word] = uses.get(word, 0) + total * wordfreq.word_frequency(word, language)

    known = backend.get_vocab()
    piece_of = {i: piece for piece, i in known.items()}
    sources: dict[str, list[int]] = {}
    weight: dict[str, float] = {}
    for word, encoding in zip(uses, backend.encode_batch(list(uses), add_special_tokens=False), strict=True):
        found = {piece_of[i]: [i] for i in encoding.ids}
        if len(encoding.ids) > 1 and seen[word] >= WHOLE_WORD_COUNT and (word_start or word.isalpha()):
            found = {word_start + word: encoding.ids} | found
        for piece, ids in found.items():
            sources[piece] = [known[piece]] if piece in known else ids
            weight[piece] = weight.get(piece, 0) + uses[word]

    # With every character kept, a new word is spelled out and never unknown.
    characters = [prefix + character for prefix in ("", "▁", "##") for character in ["", *_ALPHABET]]
    needed = {piece: [known[piece]] for piece in (*tokenizer.get_added_vocab(), *characters) if piece in known}
    ranked = [piece for piece in sorted(weight, key=lambda piece: (-weight[piece], piece)) if piece not in needed]
    return needed | {piece: sources[piece] for piece in ranked[: max(0, size - len(needed))]}


def _cut_tokenizer(tokenizer: Any, description: dict[str, Any], pieces: dict[str, list[int]]) -> Any:
    ids = {piece: i for i, piece in enumerate(pieces)}
    vocabulary = description["model"]
    if vocabulary["type"] == "Unigram":
        # Added tokens come after the scored ones, and are never cut.
        scores = [score for _, score in vocabulary["vocab"]] + [0] * len(description["added_tokens"])
        # A whole word must outscore the pieces that it replaces, and no more, or it would swallow longer words.
        vocabulary["vocab"] = [
            [piece, round(sum(scores[i] for i in old) + 0.01 * (len(old) - 1), 4)] for piece, old in pieces.items()
        ]
        vocabulary["unk_id"] = ids[tokenizer.unk_token]
        # The student's cleaning has normalised the text already.
        description["normalizer"] = None
    else:
        vocabulary["vocab"] = ids
    description.update(
        added_tokens=[t | {"id": ids[t["content"]]} for t in description["added_tokens"] if t["content"] in ids],
        post_processor=None,
        padding=None,
        truncation=None,
    )
    cut, first = Tokenizer.from_str(json.dumps(description)), tokenizer.cls_token
    # A token to end the text would be a twelfth of a headline's work, and says nothing.
    cut.post_processor = TemplateProcessing(f"{first} $A", special_tokens=[(first, ids[first])])
    return PreTrainedTokenizerFast(  # type: ignore[no-untyped-call]
        tokenizer_object=cut,
        model_max_length=MAX_TOKENS,
        **tokenizer.special_tokens_map,
    )
