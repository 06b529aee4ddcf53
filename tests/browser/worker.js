// Runs as a dedicated worker and as a service worker: each message is a call to `app`.

import { app } from "./app.js";

addEventListener("message", (event) => {
  const [port] = event.ports;
  const answered = app[event.data.method](event.data.input).then(
    (result) => port.postMessage({ result }),
    (error) => port.postMessage({ error: String(error) }),
  );
  event.waitUntil?.(answered);
});
