import type { Tool } from "mcp-cache";

export interface Workload {
  name: string;
  tools: Tool[];
  pages?: number;
}

const WORDS =
  "list create update delete search issue branch invoice page record user draft label".split(" ");

function prose(seed: number, words: number): string {
  return Array.from(
    { length: words },
    (_, index) => WORDS[(seed * 7 + index * index) % WORDS.length],
  ).join(" ");
}

function ordinaryTool(index: number): Tool {
  const property = (field: number) => ({
    type: field % 3 ? "string" : "integer",
    description: prose(index + field, 9),
  });
  const fields = Array.from({ length: 2 + (index % 9) }, (_, field) => [
    `${prose(field, 1)}_${field}`,
    property(field),
  ]);
  return {
    name: `${prose(index, 2).replace(" ", "_")}_${index}`,
    description: prose(index, 40),
    inputSchema: {
      type: "object",
      properties: Object.fromEntries(fields),
      additionalProperties: false,
    },
    annotations: { readOnlyHint: index % 2 === 0 },
  };
}

function deepTool(index: number): Tool {
  let inputSchema: Tool["inputSchema"] = { type: "object" };
  for (let level = 0; level < 30; level++) {
    inputSchema = {
      type: "object",
      properties: { inner: inputSchema as never, id: { type: "string" } },
    };
  }
  return { name: `deep_${index}`, inputSchema };
}

export function jsonBytes(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
}

/** Tools of one kind, up to a size. */
export function fill(kilobytes: number, make: (index: number) => Tool = ordinaryTool): Tool[] {
  const tools: Tool[] = [];
  for (let bytes = 0; bytes < kilobytes * 1000; bytes += jsonBytes(tools.at(-1)))
    tools.push(make(tools.length));
  return tools;
}

/** Stand-ins for real catalogs, where no folder of them is given. */
export function generatedCatalogs(): Workload[] {
  return [20, 76, 1000].map((kilobytes) => ({ name: "generated", tools: fill(kilobytes) }));
}

/** Shapes that real catalogs seldom have. */
export function oddShapes(): Workload[] {
  const tiny = (index: number): Tool => ({ name: `t${index}`, inputSchema: { type: "object" } });
  const foreign = (index: number): Tool => ({
    ...tiny(index),
    description: `検索する ${index} بحث поиск 🔎 `.repeat(12),
  });
  return [
    { name: "tiny tools", tools: fill(200, tiny) },
    { name: "deep schemas", tools: fill(200, deepTool) },
    { name: "non-ASCII", tools: fill(200, foreign) },
    { name: "50 pages", tools: fill(200), pages: 50 },
  ];
}

export function label({ name, tools }: Workload): string {
  return `${name}, ${Math.round(jsonBytes(tools) / 1000)} KB`;
}
