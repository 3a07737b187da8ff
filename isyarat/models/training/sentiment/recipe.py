"""The choices that make a training run. Importing them is quick, so `--help` can show their defaults."""

from dataclasses import dataclass

PAPER_BASE = "indobenchmark/indobert-large-p2"
PAPER_TEST_SHARES = (0.3, 0.2, 0.1)
PAPER_LEARNING_RATES = (2e-6, 3e-6, 2e-5, 3e-5)


@dataclass(frozen=True)
class Schedule:
    """The defaults are the paper's. `freeze` fixes the embeddings and that many layers above them."""

    learning_rate: float = 2e-6
    epochs: int = 20
    patience: int = 3
    batch_size: int = 32
    layer_decay: float = 1.0
    freeze: int | None = None
    seed: int = 0
    dropout: bool = True


@dataclass(frozen=True)
class Student:
    """The defaults are the bundled model's size. `augment` counts the texts made up for each training row."""

    base: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    layers: int = 8
    width: int = 896
    vocabulary: int = 32_000
    augment: int = 8


STUDENT_SCHEDULE = Schedule(learning_rate=2e-4, epochs=3, batch_size=64, dropout=False)
