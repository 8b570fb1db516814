import type { GateRole } from '../../contracts/gate.ts';
import { chooseRunner } from './choose-runner.ts';
import { isPlaceholder } from './expand-script.ts';
import { parseScriptCall, withoutLaunchers } from './manager-call.ts';
import type { Package, Project } from './project.ts';
import { readSteps } from './steps.ts';
import { expandCommand } from './words.ts';

/** Names the script of a package that holds one kind of check, if it has one. */
export type ScriptFinder = (owner: Package, project: Project) => string | undefined;

/** `types` may as well write declarations, and `check` may be anything. */
const MAY_CHECK_TYPES = /^(check|types?|tsc?|typescript|[:_-])+$/;

export function named(...spellings: string[]): ScriptFinder {
  return ({ scripts }) => spellings.find((name) => scripts.get(name)?.trim() && !isPlaceholder(scripts.get(name)));
}

const endingInTypeCheck: ScriptFinder = ({ dir, scripts }, project) =>
  [...scripts].find(([name, text]) => {
    const last = MAY_CHECK_TYPES.test(name) ? readSteps(text)?.at(-1) : undefined;
    const launched = withoutLaunchers(expandCommand(last?.words ?? [], project.env).words).words;
    const isProgram = parseScriptCall(launched)?.mayBeProgram && !scripts.has(launched[1]?.text ?? '');
    const words = launched.slice(isProgram ? 1 : 0);
    const scope = { cwd: dir, env: {}, assigned: {}, label: '', role: 'other' as const, callers: [] };
    return words.length > 0 && chooseRunner(words, scope, project).role === 'typecheck';
  })?.[0];

/**
 * A finder is asked only where those before it found nothing in the whole workspace.
 * Tests go first, so that a step which they share with another script keeps its place in their order.
 */
export const CHECK_SCRIPTS: [role: GateRole, finders: ScriptFinder[]][] = [
  ['test', [named('test'), named('test:unit', 'test:run', 'tests')]],
  [
    'typecheck',
    [
      named(
        'typecheck',
        'type-check',
        'type:check',
        'check-types',
        'check:types',
        'check:type',
        'types:check',
        'test:types',
        'test:typecheck',
        'lint:types',
        'tsc',
      ),
      endingInTypeCheck,
    ],
  ],
  ['lint', [named('lint'), named('lint:check', 'check:lint', 'test:lint', 'eslint:check')]],
];
