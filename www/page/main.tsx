import { createRoot } from "react-dom/client";
import { Demo } from "./model/demo.js";
import { App } from "./view/app.js";

const root = createRoot(document.getElementById("app") as HTMLElement);

try {
  root.render(<App demo={await Demo.open()} />);
} catch (error) {
  root.render(<p role="alert">The cache could not start. {(error as Error).message}</p>);
}
