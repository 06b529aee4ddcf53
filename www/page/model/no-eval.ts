/** Zod tries `new Function` as the client's schemas load, which the page's CSP would report. */
import { config } from "zod";

config({ jitless: true });
