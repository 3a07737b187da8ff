"""How this folder was made, from invented input: `PYTHONPATH=CHECKOUT python freeze.py`, with a checkout of 0.1.0.

It imports that release's modules, so it does not run on today's code. What it wrote is never changed.
"""

import csv
import json
import random
import shutil
import sqlite3
import string
import subprocess
import sys
import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
import torch
from msgspec.structs import replace
from transformers import BertConfig, BertModel

from isyarat.consumers import redis_writer
from isyarat.consumers.delivery.ledger import Ledger
from isyarat.consumers.web.tokens import ROLES, Grant, Tokens
from isyarat.events import Command, Headline, Word, decode, from_ms
from isyarat.hands import HandFrame, Packer
from isyarat.infra.file_bus import FileBus
from isyarat.infra.files.landmarks import read_landmarks
from isyarat.infra.local.children import Children
from isyarat.infra.local.redis_server import RedisServer
from isyarat.infra.settings import load_settings
from isyarat.infra.store import Store
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sign import SignModel, average_poses
from isyarat.models.sign.synthesis import sample_signing
from isyarat.models.training.sign import fit
from isyarat.models.training.sign.data import gather
from isyarat.models.training.sign.export import export, typical_poses
from isyarat.models.training.sign.network import Recipe
from isyarat.models.training.sign.train import _notes
from isyarat.processors import snapshots
from isyarat.processors.topology import PIPELINES
from isyarat.processors.worker import Worker
from isyarat.producers.camera.recording import Recording
from isyarat.producers.news.backlog import Backlog

HERE = Path(__file__).parent
START = 1_740_967_200_000
TITLES = (
    "Laba Bersih BBRI Melonjak 24%, Sahamnya Melesat ke Rekor Baru",
    "Saham GOTO Menguat, Investor Asing Kembali Borong",
    "Pendapatan GOTO Tumbuh Pesat, Rugi Berbalik Jadi Laba",
    "Bank Mandiri Gelar RUPS Pekan Depan, Ini Agendanya",
    "Saham GOTO Anjlok 9%, Asing Ramai-Ramai Jual",
    "Rugi GOTO Membengkak, Ribuan Karyawan Kena PHK",
    "Digugat Pailit, GOTO Ambruk ke Level Terendah",
    "IHSG Ditutup Menguat 0,8%, Sektor Bank Jadi Penopang",
    "Harga Cabai di Pasar Induk Stabil",
)
clock = START


def named(value):
    """A state with its fields' names, which its snapshot leaves out."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, dict):
        return {name: named(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [named(item) for item in value]
    return value.hex() if isinstance(value, bytes | bytearray) else value


def headline(number, title):
    return Headline(title=title, url=f"https://news.example/{number}", source="Contoh", published_at=from_ms(clock))


def send(bus, event, after_ms):
    global clock
    clock += after_ms
    bus.send(event)


def spell(bus, camera, text, frames=None):
    packer = Packer(camera, from_ms(clock))
    for frame in list(sample_signing(text, seed=1))[:frames]:
        for record in packer.add(frame):
            send(bus, record, 100)
    if not frames:
        send(bus, packer.close(), 100)


def process(settings, bus):
    for pipeline, routes in PIPELINES.items():
        worker = Worker(pipeline, settings, bus)
        for route in routes:
            worker.turn(bus.read(route.reads), [(route.reads, 0)])
            worker.checkpoint()


def topics(settings):
    bus = FileBus(HERE / "data")
    for number, title in enumerate(TITLES):
        send(bus, headline(number, title), 60_000)
    bus.write("headlines", b"key", b"not JSON")
    spell(bus, "door", "YA")
    send(bus, Command(id="clear-1", camera="door", action="clear"), 100)
    spell(bus, "counter", "HALO")
    process(settings, bus)
    word = [event for record in bus.read("signs") if isinstance(event := decode("signs", record.value), Word)][-1]
    send(bus, Command(id="pick-1", camera="counter", action="pick", word_id=word.id, word="HALUS"), 100)
    # It stops in the middle of a word, on the pose that J starts from.
    spell(bus, "counter", "KAKI", frames=101)
    process(settings, bus)
    bus.enrol("delivery.webhook-desk", "alerts", 0)
    states = {}
    for route in (route for routes in PIPELINES.values() for route in routes):
        stage = route.build(settings)
        state, position, _ = snapshots.read(bus.read(route.state_topic), stage.state_type)
        states[route.name] = {"position": position, "state": named(state)}
    return bus, states


def redis_keys(settings, bus, scratch):
    with Children() as children:
        server = RedisServer(children, scratch / "redis")
        server.start()
        server.wait_until_ready()
        settings = replace(settings, redis=replace(settings.redis, url=server.url))
        redis_writer.rebuild(settings, bus)
        with Store(settings.redis) as store:
            redis = store.redis
            read = {
                b"string": redis.get,
                b"hash": lambda key: sorted(redis.hgetall(key).items()),
                b"zset": lambda key: redis.zrange(key, 0, -1, withscores=True),
                b"stream": lambda key: [(name, list(fields.items())) for name, fields in redis.xrange(key)],
            }
            return {
                key.decode().removeprefix(store.prefix): [kind := redis.type(key), read[kind](key)]
                for key in sorted(redis.keys())
            }


def role_files(bus):
    with closing(Backlog(HERE / "data" / "news" / "stories-isyarat.db")) as backlog:
        backlog.add([headline(0, TITLES[0])])
        backlog.mark_sent(backlog.take(0))
        backlog.add([headline(100, "Telkom Bangun Pusat Data Baru")])
    first, second, *_ = (decode("alerts", record.value) for record in bus.read("alerts"))
    with closing(Ledger(HERE / "data" / "delivery" / "webhook-desk-isyarat.db", 36_500)) as ledger:
        ledger.mark_delivered(first)
        ledger.park(second)


def sign_model():
    rng, recording = np.random.default_rng(0), Recording(HERE / "recording.csv", "desk", None)
    for letter in "ALVY":
        hands = average_poses()[letter] + rng.normal(0, 0.003, (8, 21, 3))
        recording.add(letter, [HandFrame(0, hand.astype(np.float32), 480, 480) for hand in hands])
    rows = list(read_landmarks(HERE / "recording.csv"))
    hands = gather(HERE / "recording.csv", rows)
    with patch.object(fit, "EPOCH_HANDS", 4096):
        fitted = fit.fit(hands, recipe := Recipe(filters=16, kernel=5), epochs=2)
    notes = _notes(hands, 2, 0) | {"recipe": recipe._asdict(), "sharpness": fitted.sharpness}
    export(fitted, hands, typical_poses(hands), HERE / "sign-model", notes)
    return SignModel(HERE / "sign-model").read([row.frame for row in rows[::8]])


def sentiment_model(scratch):
    verbs = {"negatif": ["anjlok", "turun"], "netral": ["dibahas", "dijadwalkan"], "positif": ["melesat", "naik"]}
    subjects = ["saham bank", "laba emiten", "harga emas", "rupiah", "ihsg", "ekspor nikel", "kredit", "obligasi"]
    times = ["hari ini", "pekan ini", "tahun lalu", "pagi", "sore", "lagi", "di asia", "jelang libur"]
    rows = [(" ".join(words), label) for label in verbs for words in product(subjects, verbs[label], times)]
    random.Random(0).shuffle(rows)
    with (scratch / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("judul", "sentimen"), *rows])
    characters = [prefix + c for prefix in ("", "##") for c in string.ascii_lowercase + string.digits]
    words = sorted({word for text, _ in rows for word in text.split()})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *words]
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(vocabulary), initializer_range=0.1, **sizes)).save_pretrained(scratch / "tiny")
    (scratch / "tiny" / "vocab.txt").write_text("\n".join(vocabulary) + "\n")
    train = "-m isyarat train sentiment rows.csv --base tiny --out model --learning-rate 5e-3 --epochs 10"
    subprocess.run([sys.executable, *train.split()], cwd=scratch, check=True)
    # Serving reads neither the checkpoint nor the report.
    (HERE / "sentiment-model").mkdir()
    for name in ("weights.bin", "cpu.onnx", "cuda.onnx", "tokenizer.json", "model.json"):
        shutil.copy(scratch / "model" / name, HERE / "sentiment-model")
    texts = ["Saham Bank Anjlok Hari Ini", "Rupiah Dibahas Lagi", "Harga Emas Melesat Pagi", "Laba BBRI Naik 5%!"]
    return dict(zip(texts, SentimentModel(HERE / "sentiment-model").predict(texts).tolist(), strict=True))


def save(name, value):
    (HERE / name).write_text(json.dumps(value, indent=1, default=bytes.decode) + "\n")


with tempfile.TemporaryDirectory() as folder:
    expected = {"sign-model": sign_model(), "sentiment-model": sentiment_model(Path(folder))}
    own = load_settings(HERE / "isyarat.toml", {})
    # The topics hold what the bundled models gave.
    settings = replace(own, sign=replace(own.sign, model=None), sentiment=replace(own.sentiment, model=None))
    with patch("time.time_ns", lambda: clock * 1_000_000), patch("time.time", lambda: clock / 1000):
        bus, states = topics(settings)
        role_files(bus)
    save("redis.json", redis_keys(settings, bus, Path(folder)))
    (HERE / "data" / "web.secret").write_text("not-a-secret-" + "0" * 35 + "\n")
    tokens = {Tokens(settings).issue(Grant(role, "counter")): role for role in ROLES}
    save("expected.json", expected | {"states": states, "tokens": tokens})
    bus._db.close()
    with closing(sqlite3.connect(HERE / "data" / "bus.sqlite3")) as db:
        db.execute("VACUUM")
