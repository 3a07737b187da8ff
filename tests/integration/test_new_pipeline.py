"""The steps that `docs/architecture.md` gives for a new pipeline, done on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import isyarat

EVENT = """
class Length(Event, kw_only=True):
    topic = "lengths"

    at: Time
    letters: int


TOPIC_TYPES: dict[str, Any] = {"lengths": Length,"""
STAGE = """
from isyarat.events import Length, derive_id, from_ms
from isyarat.processors.stage import NoState

class LengthStage:
    state_type = NoState

    def step(self, batches):
        records = [record for batch in batches for record in batch.records]
        return [Length(id=derive_id(event.title), at=from_ms(at), letters=len(event.title)) for event, at in records]

    def deadline(self, state):
        return None

def build(settings):
    return LengthStage()
"""
USE = """
import threading, time
from isyarat.cli.output import Printer
from isyarat.consumers import asyncapi, redis_writer
from isyarat.events import Headline
from isyarat.infra.bus.connect import open_bus
from isyarat.infra.redis.reader import Store
from isyarat.processors.hosts import local
from isyarat.settings import load_settings

settings = load_settings()
bus, store = open_bus(settings), Store(settings.redis)
bus.send(Headline(title="IHSG Menguat"))
threading.Thread(target=local.run, args=("length", settings, bus, threading.Event()), daemon=True).start()
assert bus.subscribe(["lengths"]).poll(60)
cursors = store.cursors()
redis_writer.rebuild(settings, bus)
[event] = store.follow(cursors, 1)
Printer("table").write([event])
print(event.letters, "send-lengths" in asyncapi.document(settings)["operations"])
"""


def test_a_pipeline_is_its_events_its_stage_and_one_declaration(tmp_path, redis_url, cli):
    package = shutil.copytree(Path(isyarat.__file__).parent, tmp_path / "isyarat", ignore=lambda *_: ["bundled"])

    def edit(name, old, new):
        text = (package / name).read_text()
        assert old in text
        (package / name).write_text(text.replace(old, new))

    edit("events.py", "\nTOPIC_TYPES: dict[str, Any] = {", EVENT)
    (package / "processors" / "length.py").write_text(STAGE)
    edit("topology.py", "\nTOPICS = {", '\nTOPICS = {"lengths": Topic("its id"),')
    edit("topology.py", "\nPIPELINES = {", '\nPIPELINES = {"length": (Route("length", "headlines", ("lengths",)),),')

    env = os.environ | {"PYTHONPATH": str(tmp_path), "ISYARAT_REDIS_URL": redis_url, "ISYARAT_REDIS_PREFIX": "length:"}
    _, row, found = subprocess.check_output([sys.executable, "-c", USE], env=env, text=True).splitlines()
    assert '"letters":12' in row
    assert found == "12 True"
    assert "length" in cli("process", "--help", env=env).stdout
