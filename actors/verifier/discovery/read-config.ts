import { parse } from 'jsonc-parser/lib/esm/main.js';
import type * as z from 'zod/mini';
import { CONFIG_FILE, configSchema, type Config } from '../../../machines/contracts/config.ts';
import type { Project } from '../../../machines/policy/scripts/project.ts';
import { findJsonError } from '../../shared/json-errors.ts';

/** The settings, or one message for each thing that is wrong with them. */
export function readConfig(project: Project): { config: Config } | { errors: string[] } {
  const text = project.readText(CONFIG_FILE);
  if (text === undefined) return { config: {} };
  const syntaxError = findJsonError(CONFIG_FILE, text, true);
  if (syntaxError) return { errors: [syntaxError] };
  const result = configSchema().safeParse(parse(text), { reportInput: true });
  return result.success ? { config: result.data } : { errors: result.error.issues.flatMap(describe) };
}

function describe(issue: z.core.$ZodIssue): string[] {
  const at = (...keys: string[]): string => `${CONFIG_FILE}: ${[...issue.path, ...keys].join('.') || 'the top level'}`;
  const found = issue.input === undefined ? 'it is missing' : `found ${JSON.stringify(issue.input).slice(0, 60)}`;
  switch (issue.code) {
    case 'unrecognized_keys': {
      const { shape } = configSchema();
      const known = issue.path.length === 0 ? shape : shape.gates.def.innerType.def.valueType.shape;
      return issue.keys.map(
        (key) => `${at(key)}: unknown key "${key}". The keys here are ${Object.keys(known).join(', ')}.`,
      );
    }
    case 'invalid_value':
      return [`${at()}: expected one of ${issue.values.join(', ')}; ${found}.`];
    case 'invalid_type':
      return [`${at()}: expected ${issue.expected === 'record' ? 'object' : issue.expected}; ${found}.`];
    default:
      return [`${at()}: must not be empty.`];
  }
}
