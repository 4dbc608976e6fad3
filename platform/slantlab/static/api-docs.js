import { find } from "./dom.js";

const place = find("#swagger", HTMLElement);
Reflect.get(window, "SwaggerUIBundle")({ domNode: place, url: place.dataset.schema, docExpansion: "none", validatorUrl: null });
