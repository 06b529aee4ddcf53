/** Has the SDK compile each distinct output schema once, though it asks again for every call. */
import type * as sdk from "@modelcontextprotocol/client";

const MAX_SCHEMAS = 1_000;

/** The SDK's default validator remembers a schema by its identity, and some write to it. */
export class OutputSchemas {
  readonly #copies = new Map<string, sdk.Tool["outputSchema"]>();

  /** The tool, with one writable object for all equal output schemas. */
  definition(tool: sdk.Tool): sdk.Tool {
    if (!tool.outputSchema) return tool;
    const text = JSON.stringify(tool.outputSchema);
    const outputSchema = this.#copies.get(text) ?? JSON.parse(text);
    if (this.#copies.size >= MAX_SCHEMAS) this.#copies.clear();
    this.#copies.set(text, outputSchema);
    return { ...tool, outputSchema };
  }
}

/** Makes the host's own validator remember a schema by its identity too. */
export function remembering(provider: sdk.jsonSchemaValidator): sdk.jsonSchemaValidator {
  const validators = new WeakMap<object, sdk.JsonSchemaValidator<unknown>>();
  return {
    getValidator<T>(schema: object): sdk.JsonSchemaValidator<T> {
      const validator = validators.get(schema) ?? provider.getValidator(schema);
      validators.set(schema, validator);
      return validator as sdk.JsonSchemaValidator<T>;
    },
  };
}
