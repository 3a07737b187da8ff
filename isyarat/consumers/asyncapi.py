"""The AsyncAPI document, from the event types. `python -m isyarat.consumers.asyncapi` prints it."""

import inspect
import json
from importlib.metadata import version
from typing import Any, get_args

import msgspec

from isyarat.events import TOPIC_TYPES, Tick
from isyarat.settings import Settings
from isyarat.topology import INPUT_TOPICS, ROUTES, TOPICS, topic_layouts

_ABOUT = (
    "Each record is one JSON object. Delivery is at least once, so drop repeats by `id`. "
    "Skip records whose key is `#tick`: they drive the processors' timeouts."
)


def document(settings: Settings) -> dict[str, Any]:
    layout = topic_layouts(settings)
    ticked = {route.reads for route in ROUTES}
    kinds = {name: (*(get_args(kind) or [kind]), *[Tick] * (name in ticked)) for name, kind in TOPIC_TYPES.items()}
    events = list(dict.fromkeys(kind for found in kinds.values() for kind in found))
    payloads, schemas = msgspec.json.schema_components(events, ref_template="#/components/schemas/{name}")
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Isyarat", "version": version("isyarat"), "description": _ABOUT},
        "defaultContentType": "application/json",
        "channels": {
            name: {
                "address": settings.kafka.prefix + name,
                "description": f"A record's key is {TOPICS[name].key}.",
                "messages": {kind.__name__: {"$ref": f"#/components/messages/{kind.__name__}"} for kind in found},
                "bindings": {"kafka": {"partitions": layout[name].partitions}},
            }
            for name, found in kinds.items()
        },
        "operations": {
            f"{action}-{name}": {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
            for name in kinds
            for action in ["receive" if name in INPUT_TOPICS else "send"]
        },
        "components": {
            "messages": {
                kind.__name__: {"summary": (inspect.getdoc(kind) or "").partition("\n")[0], "payload": payload}
                for kind, payload in zip(events, payloads, strict=True)
            },
            "schemas": portable(schemas),
        },
    }


def portable(schema: Any) -> Any:
    """A JSON schema with Python's own end-of-text mark in its patterns made the one that other languages know."""
    if isinstance(schema, list):
        return [portable(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {key: value.replace(r"\Z", "$") if key == "pattern" else portable(value) for key, value in schema.items()}


if __name__ == "__main__":
    print(json.dumps(document(Settings()), indent=2))
