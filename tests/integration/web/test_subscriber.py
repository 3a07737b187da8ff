import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import isyarat
from isyarat.consumers import asyncapi
from isyarat.events import TICK_KEY, Clear, Command, Edit, Tick, Word, encode
from isyarat.settings import Settings
from tests.support.results import alert, headline, sign, signal

DOCS = Path(__file__).parents[3] / "docs"
NEWS = headline("Laba BCA Melonjak", "positive", tickers={"BBCA": "positive"})


def test_a_subscriber_gets_each_new_result_once(stack):
    stack.send(headline("Sebelum berlangganan"))
    warning = alert("BBCA", NEWS)
    with isyarat.subscribe("sentiment", "alerts", idle_seconds=30) as events:
        stack.publisher.write("sentiment", TICK_KEY, encode(Tick()))
        stack.publisher.write("sentiment", None, b"not JSON")
        stack.send(NEWS, NEWS, warning, warning)
        assert sorted([next(events), next(events)], key=lambda event: event.topic) == [warning, NEWS]
        stack.send(last := headline("Terakhir"))
        assert next(events) == last
    assert list(events) == []


def test_a_group_is_given_again_only_what_it_did_not_finish(stack):
    def take(*, fail=False):
        with isyarat.subscribe("sentiment", group="bot", idle_seconds=60) as events:
            title = next(events).title
            if fail:
                raise KeyError(title)
            return title

    stack.send(headline("Satu"))
    with pytest.raises(KeyError, match="Satu"):
        take(fail=True)
    assert take() == "Satu"
    stack.send(headline("Dua"))
    assert take() == "Dua"


def test_mistakes_are_named():
    with pytest.raises(isyarat.IsyaratError, match="choose from sentiment"):
        isyarat.subscribe("headlines")
    with pytest.raises(isyarat.IsyaratError, match="isyarat up"):
        isyarat.subscribe("alerts")
    for bad in (" ", "a" * 1_001, float("nan"), "Laba \ud83d"):
        with pytest.raises(isyarat.IsyaratError, match="headline 2"):
            isyarat.classify(["Laba naik", bad])
    for bad in ({"title": "Laba naik"}, np.array([["Laba naik"]]), b"Laba", None):
        with pytest.raises(isyarat.IsyaratError, match="a list or column"):
            isyarat.classify(bad)


def test_classify_keeps_order_repeats_and_fields():
    titles = ["Laba BCA Melonjak", "Saham GOTO Anjlok", "Laba BCA Melonjak"]
    results = isyarat.classify(iter(titles))
    assert [(one.title, one.label) for one in results] == list(
        zip(titles, ["positive", "negative", "positive"], strict=True)
    )
    assert isyarat.classify(isyarat.Headline(title=titles[1], source="Warta")).source == "Warta"
    assert isyarat.classify([]) == []


def test_importing_the_package_and_printing_links_load_nothing_heavy():
    code = "import sys, isyarat.consumers.web; print({'numpy', 'litestar', 'redis', 'kafka'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_asyncapi_document_is_current_and_fits_real_events():
    document = json.loads((DOCS / "asyncapi.json").read_text())
    assert document == asyncapi.document(Settings()), "run: python -m isyarat.consumers.asyncapi > docs/asyncapi.json"
    events = [NEWS, alert("BBCA", NEWS), signal("BBCA", "neutral"), Command(camera="a", action="clear")]
    for event in [*events, sign(Edit, "a", word_id="w", word=None), sign(Clear, "a", reason="idle")]:
        name = type(event).__name__
        assert name in document["channels"][event.topic]["messages"]
        schema = document["components"]["messages"][name]["payload"] | {"components": document["components"]}
        jsonschema.validate(json.loads(encode(event)), schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"v": 1}, schema)


def test_the_manuals_examples_print_what_it_says(stack, serve, monkeypatch):
    site = serve()
    results = [NEWS, alert("BBCA", NEWS), sign(Word, "loket-1", raw="HALO", word="HALO", alternatives=[])]
    stack.send(*results)
    site.write(*results)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    manual = (DOCS / "subscribers.md").read_text().replace(":8470", f":{site.settings.web.port}")
    examples = re.findall(r"```(python|sh)\n(.*?)```\n\n```text\n(.*?)```", manual, re.DOTALL)
    assert len(examples) == manual.count("```python") + manual.count("```sh") >= 5
    for language, code, printed in examples:
        done = subprocess.run(
            [sys.executable if language == "python" else "sh", "-c", code], capture_output=True, text=True
        )
        pattern = ".*".join(map(re.escape, printed.strip().split("…")))
        assert re.fullmatch(pattern, done.stdout.strip(), re.DOTALL), (code, done.stdout, done.stderr)
