"""What `/docs` says beyond the routes' own types and docstrings: an introduction, and examples."""

import inspect
import re
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from litestar import Litestar
from litestar._openapi.schema_generation.plugins.struct import StructSchemaPlugin
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import Components, Schema, SecurityScheme
from litestar.typing import FieldDefinition

from isyarat.consumers.asyncapi import portable
from isyarat.consumers.web.api.cameras import ReplyText
from isyarat.consumers.web.api.endpoints import Error
from isyarat.consumers.web.api.market import Title
from isyarat.events import Mention, Probabilities, Sentiment, derive_id, encode

_ABOUT = """\
For a route that needs a token, press **Authorize** and paste what `isyarat link reader --token` prints.
A parameter that the route does not know is refused. `/events`, under Live events, pushes results as they are made.
Tools can read this page as [OpenAPI](/api/v1/openapi.json), and the Kafka topics as [AsyncAPI](/api/v1/asyncapi.json).
"""

_TITLE = "Laba BCA Melonjak"
_EXAMPLES = (
    Title(_TITLE),
    ReplyText("Mohon tunggu sebentar"),
    Error("no company has the ticker 'BCA'; did you mean BBCA (Bank Central Asia)?"),
    Sentiment(
        id=derive_id(_TITLE),
        title=_TITLE,
        received_at=datetime(2027, 1, 4, 2, 30, tzinfo=UTC),
        label="positive",
        probabilities=Probabilities(0.01, 0.02, 0.97),
        score=0.96,
        tickers=[Mention("BBCA", "positive", 1.0, 0.96, "earnings")],
        model="example",
    ),
)


class _Explained(StructSchemaPlugin):
    """Litestar's schema of a struct, with the struct's docstring and its example."""

    def to_openapi_schema(self, field_definition: FieldDefinition, schema_creator: Any) -> Schema:
        schema = super().to_openapi_schema(field_definition, schema_creator)
        kind = field_definition.origin or field_definition.annotation
        schema.description = kind.__doc__ and inspect.cleandoc(kind.__doc__)
        schema.examples = [one for one in _EXAMPLES if type(one) is kind] or None
        # Or the page would make up a name to fit the pattern.
        if isinstance(camera := (schema.properties or {}).get("camera"), Schema):
            camera.examples = ["loket-1"]
        return schema


def document(endpoints: list[HTTPRouteHandler]) -> bytes:
    """From an app that is never served, since Litestar would add pages that load from other hosts."""
    token = Components(security_schemes={"token": SecurityScheme("http", scheme="bearer")})
    config = OpenAPIConfig("Isyarat", version("isyarat"), description=_ABOUT, components=token)
    app = Litestar(endpoints, openapi_config=config, plugins=[_Explained()], logging_config=None)
    described = app.openapi_schema.to_schema()
    for methods in described["paths"].values():
        for parameter in (one for operation in methods.values() for one in operation.get("parameters", ())):
            _as_parameter(parameter["schema"])
    # The name of a page's schema would say which module its items come from.
    return re.sub(rb"isyarat(\.[a-z_]+)+\.", b"", encode(portable(described)))


def _as_parameter(schema: dict[str, Any]) -> None:
    """A parameter is left out, and is never null or empty."""
    if schema.get("default") in ("", (), []):
        del schema["default"]
    schema |= schema.pop("oneOf", [{}])[0]
    if None in schema.get("enum", ()):
        schema |= {"type": "string", "enum": schema["enum"][:-1]}
