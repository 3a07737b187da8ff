// The API's reference, drawn from its OpenAPI document, with a way to try each route that only reads.

import { showLive } from "./header.js";
import { get } from "./api.js";
import { $, el, fill } from "./dom.js";

showLive(null);
const { paths, components } = await get("/openapi.json");
const typeOf = (schema) => (schema.enum ?? schema.items?.enum)?.join(" | ") ?? schema.type;
const withCode = (text) => text.split("`").map((part, place) => (place % 2 ? el("code", {}, part) : part));

function route(path, method, operation) {
  const output = el("pre");
  const canTry = method === "get" && "application/json" in operation.responses[200].content;
  const fields = (operation.parameters ?? []).map(({ name, required, description, schema }) => {
    const input = el("input", { name, required: required && "", placeholder: String(schema.default ?? "") });
    return el(
      "label",
      {},
      el("code", {}, name),
      canTry ? input : el("span"),
      el("span.quiet", {}, withCode([typeOf(schema), description].filter(Boolean).join(" · "))),
    );
  });
  const body = operation.requestBody?.content["application/json"].schema.$ref.split("/").pop();

  async function onsubmit(event) {
    event.preventDefault();
    const query = new Map(new FormData(event.target));
    const filled = path.replace("/api/v1", "").replace(/\{(\w+)\}/g, (_, name) => {
      const value = encodeURIComponent(query.get(name));
      query.delete(name);
      return value;
    });
    const result = await get(filled, Object.fromEntries(query)).catch((error) => ({ error: error.message }));
    output.textContent = JSON.stringify(result, null, 2);
  }

  return el(
    "details.card",
    {},
    el(
      "summary",
      {},
      el("b", {}, method.toUpperCase()),
      el("code", {}, path),
      el("span.quiet", {}, withCode(operation.summary)),
    ),
    el(
      "form",
      { onsubmit },
      el("p", {}, withCode(operation.description)),
      fields,
      body && el("pre", {}, `Body: ${JSON.stringify(components.schemas[body].properties)}`),
      canTry && el("button.primary", {}, "Try it"),
      output,
    ),
  );
}

fill(
  $("routes"),
  Object.entries(paths).map(([path, methods]) => Object.entries(methods).map((entry) => route(path, ...entry))),
);
