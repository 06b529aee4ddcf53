import type { JsonSchemaValidator, jsonSchemaValidator } from "@modelcontextprotocol/client";

const MAX_VALIDATORS = 1_000;

/** Compiles each distinct schema once, from a copy, since validators write to their schemas. */
export function remembering(provider: jsonSchemaValidator): jsonSchemaValidator {
  const validators = new Map<string, JsonSchemaValidator<unknown>>();
  return {
    getValidator<T>(schema: object): JsonSchemaValidator<T> {
      const text = JSON.stringify(schema);
      const validator = validators.get(text) ?? provider.getValidator(JSON.parse(text));
      if (validators.size >= MAX_VALIDATORS) validators.clear();
      validators.set(text, validator);
      return validator as JsonSchemaValidator<T>;
    },
  };
}
