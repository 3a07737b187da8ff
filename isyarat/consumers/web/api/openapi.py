"""The OpenAPI document, from the types that the routes declare."""

import inspect
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import msgspec
from msgspec import Struct
from starlette.responses import Response

from isyarat.consumers.asyncapi import portable
from isyarat.consumers.web.api.endpoints import PREFIX, Call, Endpoint

_WHO = {
    "open": "",
    "market": "Open on loopback. Elsewhere it needs a market, reader or operator token.",
    "signs": "Needs a reader or operator token, or the camera's own.",
    "operator": "Needs an operator token.",
}


class Error(Struct):
    """Why a request was refused, in words."""

    error: str


def document(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    kinds = [Error, *(kind for one in endpoints for kind in one.types.values() if _is_json(kind))]
    found, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(kinds, found, strict=True))
    paths: dict[str, dict[str, Any]] = {}
    for endpoint in endpoints:
        paths.setdefault(PREFIX + endpoint.path, {})[endpoint.method.lower()] = _operation(
            endpoint, schemas, components
        )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Isyarat", "version": version("isyarat")},
        "paths": paths,
        "components": {
            "schemas": portable({name: schema for name, schema in components.items() if not name.endswith("Query")}),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _is_json(kind: Any) -> bool:
    return kind is not Call and not (inspect.isclass(kind) and issubclass(kind, Response))


def _operation(endpoint: Endpoint, schemas: dict[Any, Any], components: dict[str, Any]) -> dict[str, Any]:
    summary, _, details = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
    result = endpoint.types["return"]
    content = _json(schemas[result]) if _is_json(result) else {result.media_type: {"schema": {"type": "string"}}}
    operation: dict[str, Any] = {
        "operationId": endpoint.handler.__name__,
        "summary": summary,
        "description": f"{details} {_WHO[endpoint.access]}".strip(),
        "security": [{"token": []}, *([{}] if endpoint.access in ("open", "market") else [])],
        "responses": {
            "200": {"description": summary, "content": content},
            "default": {"description": "A refusal", "content": _json(schemas[Error])},
        },
    }
    if query := endpoint.types.get("query"):
        fields = portable(components[query.__name__]["properties"])
        operation["parameters"] = [_parameter(name, schema, endpoint.path) for name, schema in fields.items()]
    if body := endpoint.types.get("body"):
        operation["requestBody"] = {"required": True, "content": _json(schemas[body])}
    return operation


def _parameter(name: str, schema: dict[str, Any], path: str) -> dict[str, Any]:
    # A parameter is left out, never null.
    schema = next((option for option in schema.get("anyOf", ()) if option != {"type": "null"}), schema)
    in_path = f"{{{name}}}" in path
    described = {"description": schema["description"]} if "description" in schema else {}
    return {"name": name, "in": "path" if in_path else "query", "required": in_path, **described, "schema": schema}


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}
