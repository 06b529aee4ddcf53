import { isObject } from "../options.js";

export const FIELDS = ["name", "title", "description", "parameters"] as const;

export type Field = (typeof FIELDS)[number];

/** All that an index knows of one tool. */
export type ToolText = Readonly<Record<Field, string>>;

/** A server cannot make an index large or slow with one endless description. */
const MAX_FIELD_LENGTH = 4_000;

const NO_TEXT: ToolText = { name: "", title: "", description: "", parameters: "" };

/** An item without a name is no tool, so nothing finds it. */
export function textOf(tool: unknown): ToolText {
  if (!isObject(tool) || typeof tool.name !== "string") return NO_TEXT;
  const { name, title, description, annotations, inputSchema } = tool;
  const properties = isObject(inputSchema) && inputSchema.properties;
  return {
    name: clipped(name),
    title: clipped(title ?? (isObject(annotations) && annotations.title)),
    description: clipped(description),
    parameters: clipped(isObject(properties) && Object.keys(properties).join(" ")),
  };
}

export function isSameText(a: ToolText, b: ToolText | undefined): boolean {
  return FIELDS.every((field) => a[field] === b?.[field]);
}

function clipped(value: unknown): string {
  return typeof value === "string" ? value.slice(0, MAX_FIELD_LENGTH) : "";
}
