import type { Pack, PackRequest } from '../../contracts/context.ts';
import { listOf } from '../wording.ts';
import { decisionCapsule } from './decision-capsule.ts';
import { excerptsOf, type Source } from './excerpts.ts';
import { failureDelta } from './failure-delta.ts';
import { section, shorten, sizeOf } from './rows.ts';

export interface PackFile extends Source {
  reason: string;
  tests: string[];
}

/** What FULL adds, as rows. */
export interface Surroundings {
  relations: string[];
  memory: string[];
  outline: string[];
  capabilities: string[];
}

export interface Materials {
  /** Best first. */
  files: PackFile[];
  /** Nearest first. */
  instructions: { path: string; lines: string[] }[];
  skills: { names: string[]; rows: string[] };
  surroundings: Surroundings | undefined;
}

/** The most that each part takes of the budget. The code gets what they leave. */
const SHARES = {
  failure: 0.3,
  instructions: 0.15,
  files: 0.2,
  relations: 0.08,
  memory: 0.03,
  outline: 0.04,
  capabilities: 0.02,
};
const REASON_CHARS = 160;
const NAMED_TESTS = 3;

function fileRow({ path, reason, tests }: PackFile): string {
  return `- ${path}: ${shorten(reason, REASON_CHARS)}${tests.length > 0 ? `. Executed by ${listOf(tests, NAMED_TESTS)}` : ''}`;
}

export function composePack(request: PackRequest, { files, instructions, skills, surroundings }: Materials): Pack {
  const { stage, budget, setbacks, runtimeFailure } = request;
  const total = budget.contextBudget;
  const title = `# Context (${budget.executionProfile}, ${stage})`;
  let left = total - title.length;
  /** Parts take their space in the order in which they are written here, which is their order of need. */
  function take(name: string, rows: string[], most: number, rest?: (left: number) => string): string[] {
    const part = section(name, rows, Math.min(left, most), rest);
    left -= sizeOf(part);
    return part;
  }

  const hasCapsule = stage === 'LIGHT' || budget.executionProfile === 'FAST';
  const capsule = take('Decision', hasCapsule ? decisionCapsule(request) : [], total);
  const crash = runtimeFailure === undefined ? [] : [`- ${shorten(runtimeFailure, REASON_CHARS * 2)}`];
  const failureChars = total * SHARES.failure;
  const failure = take('Current failure', [...crash, ...failureDelta(setbacks, failureChars)], failureChars);
  const list = take(
    'Files, best first',
    files.length > 0 ? files.map(fileRow) : ['This folder holds no file that can be shown.'],
    total * SHARES.files,
  );
  const skill = take('Skills', skills.rows, total);
  const rules = instructions.flatMap(({ path, lines }) => {
    const chars = (total * SHARES.instructions) / instructions.length;
    const more = (count: number): string => `(${count} more lines: read ${path})`;
    const part = take(`Instructions from ${path}:1`, lines, chars, more);
    return part.length > 0 ? part : take('Instructions', [`Read ${path}.`], chars);
  });
  const around = [
    take('Symbols and imports', surroundings?.relations ?? [], total * SHARES.relations),
    take('Verified tasks like this one', surroundings?.memory ?? [], total * SHARES.memory),
    take('Folders', surroundings?.outline ?? [], total * SHARES.outline),
    take('On this machine', surroundings?.capabilities ?? [], total * SHARES.capabilities),
  ].flat();
  const excerpts = excerptsOf(files, left - sizeOf(['', '## Code']));
  const code = take('Code', [...excerpts.values()].flat(), total);

  return {
    stage,
    files: files.map(({ path, reason, tests }) => ({ path, reason, tests, isShown: excerpts.has(path) })),
    text: [title, capsule, failure, rules, skill, list, code, around].flat().join('\n'),
    skills: skill.length > 0 ? skills.names : [],
  };
}
