"""A query as people type it, put into the form that Litestar checks. Litestar alone would ignore a misspelt filter."""

import re
from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, urlencode

from litestar import Request
from litestar.exceptions import ClientException
from litestar.handlers import HTTPRouteHandler
from litestar.params import QueryParameter
from litestar.typing import FieldDefinition


def tidy_query(request: Request[Any, Any, Any]) -> None:
    """Drops empty values, splits lists at their commas, and takes choices in any case and times in any ISO form."""
    if not (query := request.scope["query_string"]):
        return
    known, values = _parameters(request.route_handler), dict[str, list[str]]()
    for name, text in parse_qsl(query.decode("latin-1"), keep_blank_values=True):
        if not (field := known.get(name)):
            taken = ", ".join(known) or "none"
            raise ClientException(f"there is no parameter {name[:60]!r}; this route takes: {taken}")
        given, is_list = values.setdefault(name, []), field.is_non_string_sequence
        if given and not is_list:
            raise ClientException(f"`{name}` takes one value")
        parts = map(str.strip, text.split(",")) if is_list else [text]
        given += [_value(name, part, field) for part in parts if part]
    request.scope["query_string"] = urlencode(values, doseq=True).encode()


@cache
def _parameters(handler: HTTPRouteHandler) -> dict[str, FieldDefinition]:
    return {
        name: field
        for taker in (*handler.resolve_dependencies().values(), handler)
        for name, field in taker.parsed_fn_signature.parameters.items()  # type: ignore[attr-defined]
        if isinstance(field.kwarg_definition, QueryParameter)
    }


def _value(name: str, text: str, field: FieldDefinition) -> str:
    for kind in (field, *field.inner_types):
        if kind.is_literal:
            if text.lower() not in kind.args:
                raise ClientException(f"`{name}` must be one of: {', '.join(kind.args)}")
            return text.lower()
        if kind.annotation is datetime:
            try:
                # The + of an offset, unless it is escaped, arrives as a space.
                return datetime.fromisoformat(re.sub(r" (?=\d\d:?\d\d$)", "+", text)).isoformat()
            except ValueError as error:
                raise ClientException(f"`{name}` must be like 2027-01-31 or 2027-01-31T09:00:00+07:00") from error
    return text
