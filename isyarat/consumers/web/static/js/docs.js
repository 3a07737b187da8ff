// Swagger UI on the API's OpenAPI document, with the token that this browser already holds.

import { showLive } from "./header.js";
import { token } from "./api.js";

showLive(null);
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);

// It shows an answer only once that has ended, which a stream of events never does.
const allowTryItOutFor = () => (_, path) => path !== "/api/v1/events";
const explorer = SwaggerUIBundle({
  url: "/api/v1/openapi.json",
  dom_id: "#explorer",
  validatorUrl: null,
  plugins: [() => ({ statePlugins: { spec: { wrapSelectors: { allowTryItOutFor } } } })],
  onComplete: () => token && explorer.preauthorizeApiKey("token", token),
});
