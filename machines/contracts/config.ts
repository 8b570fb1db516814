import * as z from 'zod/mini';
import { EFFECTS } from './gate.ts';

export const CONFIG_FILE = 'ues.config.json';

/** Schemas are built on demand, because most repositories have no such file and every verdict loads this module. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- the inferred schema is the type
export function configSchema() {
  const about = <Schema extends z.ZodMiniType>(description: string, schema: Schema): Schema => {
    z.globalRegistry.add(schema, { description });
    return schema;
  };
  const text = (): z.ZodMiniString<string> => z.string().check(z.regex(/\S/, 'must not be empty'));
  const texts = (): z.ZodMiniArray<z.ZodMiniString<string>> => z.array(text());

  const gate = z.strictObject({
    command: about('Shell text, read like a package.json script.', text()),
    cwd: z.optional(about('The folder to run in, from the root.', text())),
    role: z.optional(
      about('What the gate is for.', z.enum(['test', 'typecheck', 'lint', 'build', 'coverage', 'other'])),
    ),
    effect: z.optional(about('What the gate may touch, which decides what runs beside it.', z.enum(EFFECTS))),
    integration: z.optional(about('Run after the other gates, and fresh for a high-risk task.', z.boolean())),
    after: z.optional(about('Names of the gates that must pass first.', texts())),
    inputs: z.optional(about('Globs that the gate depends on, where its run cannot be observed.', texts())),
    outputs: z.optional(about('Globs that the gate writes.', texts())),
    env: z.optional(about("Variables laid over the caller's.", z.record(z.string(), z.string()))),
    files: z.optional(
      about(
        'Globs. The command runs once for each match, with {file} replaced by its path.',
        texts().check(z.minLength(1)),
      ),
    ),
  });
  return z.strictObject({
    $schema: z.optional(z.string()),
    gates: z.optional(about('The checks, by name. They replace the discovered ones.', z.record(text(), gate))),
    coverage: z.optional(about('When coverage thresholds are checked.', z.enum(['always', 'release']))),
  });
}

export type Config = z.infer<ReturnType<typeof configSchema>>;
export type DeclaredGate = NonNullable<Config['gates']>[string];

/** The JSON Schema of `ues.config.json`, for editors. */
export function configJsonSchema(): Record<string, unknown> {
  return { ...z.toJSONSchema(configSchema(), { target: 'draft-7' }), title: CONFIG_FILE, allowTrailingCommas: true };
}
