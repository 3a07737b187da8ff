"""The demo's input, all of it marked `sample`: invented headlines, and three cameras that spell from average poses."""

import heapq
import random
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count, cycle

from isyarat.events import Command, Event, Headline, derive_id
from isyarat.hands import HandFrame, Packer
from isyarat.identity import headline_id
from isyarat.infra.bus import Bus
from isyarat.models.sign.synthesis import sample_signing
from isyarat.settings import Settings

NAME = "samples"

CAMERAS = {
    "sample-1": ("HALO", "APA KABAR", "TERIMA KASIH"),
    "sample-2": ("APA KABAR", "SAYA MAU DAFTAR", "DI MANA LOKET"),
    "sample-3": ("TOLONG", "SELAMAT PAGI", "BERAPA HARGA TIKET"),
}

# The news on one share turns, so that an alert comes within seconds.
_OPENING = (
    "Laba Bersih BBRI Melonjak 24%, Sahamnya Melesat ke Rekor Baru",
    "Saham GOTO Menguat, Investor Asing Kembali Borong",
    "Pendapatan GOTO Tumbuh Pesat, Rugi Berbalik Jadi Laba",
    "Bank Mandiri Gelar RUPS Pekan Depan, Ini Agendanya",
    "Saham GOTO Anjlok 9%, Asing Ramai-Ramai Jual",
    "Rugi GOTO Membengkak, Ribuan Karyawan Kena PHK",
    "Digugat Pailit, GOTO Ambruk ke Level Terendah",
)
_ISSUERS = ("BBCA", "Bank Mandiri", "BRI", "Telkom", "ASII", "Antam", "ADRO", "Unilever", "Indofood", "KLBF", "PGAS")
_STORIES = (
    "Laba {issuer} Naik {n}% Berkat Penjualan yang Kuat",
    "Saham {issuer} Melesat {n}% Usai Umumkan Dividen Jumbo",
    "{issuer} Raih Kontrak Baru Rp{n} Triliun, Prospek Makin Cerah",
    "Asing Borong Saham {issuer} Rp{n}0 Miliar, Harga Menguat",
    "Laba {issuer} Merosot {n}%, Tertekan Beban Bunga",
    "Saham {issuer} Anjlok {n}%, Investor Kabur",
    "Pendapatan {issuer} Turun {n}%, Utang Makin Menumpuk",
    "{issuer} Jadwalkan RUPS Tanggal {n}, Simak Agendanya",
    "Ini {n} Nama Calon Direksi {issuer}",
    "IHSG Ditutup Menguat 0,{n}%, Sektor Bank Jadi Penopang",
    "IHSG Terkoreksi 0,{n}% di Tengah Aksi Jual",
    "Rupiah Perkasa, Menguat {n} Poin Lawan Dolar AS",
    "Rupiah Melemah {n} Poin Jelang Rapat Bank Sentral",
)
_HISTORY = timedelta(days=3)
_PAUSE_MS = 4_000

# An event, and when to send it, in milliseconds from the start.
Timed = tuple[int, Event]


def run(settings: Settings, bus: Bus, stop: threading.Event) -> None:
    started_at, started = datetime.now(UTC), time.monotonic()
    sources = [news(started_at), *(camera(name, started_at) for name in CAMERAS)]
    with closing(bus.publisher()) as publisher:
        for due_ms, event in heapq.merge(*sources, key=lambda timed: timed[0]):
            if stop.wait(max(0, started + due_ms / 1000 - time.monotonic())):
                return
            publisher.send(event)


def news(started_at: datetime) -> Iterator[Timed]:
    """Some days of history for the charts, then a headline every few seconds, without end."""
    rng = random.Random(1)

    def invent() -> str:
        return rng.choice(_STORIES).format(issuer=rng.choice(_ISSUERS), n=rng.randint(2, 28))

    def headline(title: str, published_at: datetime) -> Headline:
        made = Headline(
            title=title, source="Sample", published_at=published_at, sample=True, backlog=published_at < started_at
        )
        made.id = headline_id(made, published_at)
        return made

    for age in sorted((rng.uniform(0.02, 1) for _ in range(200)), reverse=True):
        yield 0, headline(invent(), started_at - age * _HISTORY)
    due_ms = 0
    for number in count():
        opening = number < len(_OPENING)
        due_ms += 800 if opening else rng.randint(1_500, 5_000)
        yield due_ms, headline(_OPENING[number] if opening else invent(), started_at + timedelta(milliseconds=due_ms))


def camera(name: str, started_at: datetime) -> Iterator[Timed]:
    packer = Packer(name, started_at, sample=True)
    frame = HandFrame(0, None, 640, 480)
    for seed, text in enumerate(cycle(CAMERAS[name])):
        signing = list(sample_signing(text, seed=seed, start_ms=frame.t_ms + 33))
        pause = [signing[-1]._replace(t_ms=signing[-1].t_ms + ms, points=None) for ms in range(33, _PAUSE_MS, 33)]
        for frame in (*signing, *pause):
            for record in packer.add(frame):
                yield frame.t_ms, record
        # Each phrase is one visitor's, who clears the screen on leaving.
        yield frame.t_ms, Command(id=derive_id(name, started_at, seed), camera=name, action="clear", sample=True)
