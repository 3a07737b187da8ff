"""The paper put on a stream: idiomatic Faust, and a `transformers` pipeline on a model of IndoBERT-large's shape.

python -m benchmarks.stream.faust_peer BROKER PREFIX STATE_DIR
"""

import asyncio
import sys
from typing import Any

import faust
import torch
from transformers import PreTrainedTokenizerFast, pipeline

from benchmarks.large import bert_large
from benchmarks.texts import prepared
from isyarat.models.sentiment import BUNDLED


def main(broker: str, prefix: str, state_dir: str) -> None:
    torch.set_num_threads(1)
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(BUNDLED / "tokenizer.json"))
    tokenizer.pad_token = tokenizer.convert_ids_to_tokens(1)
    model = bert_large(len(tokenizer))
    classify = pipeline("text-classification", model=model, tokenizer=tokenizer, batch_size=32, device="cpu")

    app = faust.App(
        f"{prefix}peer",
        broker=f"kafka://{broker}",
        value_serializer="json",
        broker_commit_interval=1,
        stream_recovery_delay=0,
        topic_disable_leader=True,
        web_enabled=False,
        datadir=state_dir,
    )
    results = app.topic(f"{prefix}sentiment")

    @app.agent(app.topic(f"{prefix}headlines"))
    async def score(headlines: Any) -> None:
        async for batch in headlines.take(32, within=1):
            verdicts = await asyncio.to_thread(classify, [prepared(headline["title"]) for headline in batch])
            for headline, verdict in zip(batch, verdicts, strict=True):
                await results.send(value=headline | verdict)

    faust.Worker(app, loglevel="error", quiet=True).execute_from_commandline()


if __name__ == "__main__":
    main(*sys.argv[1:])
