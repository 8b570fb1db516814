import * as z from 'zod';
import { Pack } from '../../../machines/contracts/context.ts';
import { Candidate } from '../../../machines/contracts/search.ts';
import { Diagnostics, Places, Symbols, VerificationPlan } from '../../../machines/contracts/tools.ts';
import { withoutSecretLines } from '../../../machines/policy/pack/rows.ts';
import { Fault, type Censor } from '../../index.ts';
import * as render from './code-text.ts';
import { defineTool, line, type Answer, type CallContext } from './tool.ts';

const Input = z.strictObject({
  action: z
    .enum(['search', 'read', 'symbols', 'definition', 'references', 'diagnostics', 'context', 'verification_plan'])
    .describe(
      'search takes query or text; read, symbols and diagnostics take path; definition and references take symbol; context takes task',
    ),
  query: z.string().optional().describe('Words to rank the files by'),
  text: z.string().optional().describe('An exact text to find, under path if that is given'),
  path: z.string().optional().describe('From the root of the project'),
  symbol: z.string().optional().describe('A name. Add path and line to say which one'),
  line,
  start: line.describe('The first line to read'),
  end: line,
  task: z.string().optional().describe('What you were asked to do'),
});
type Input = z.output<typeof Input>;

const Output = z.object({
  action: Input.shape.action,
  /** Some hosts show the model only the structured part. */
  text: z.string(),
  files: z.array(Candidate).optional(),
  symbols: z.optional(Symbols.shape.symbols),
  source: z.enum(['language-server', 'index', 'parser', 'none']).optional(),
  places: z.optional(Places.shape.places),
  problems: z.optional(Diagnostics.shape.problems),
  omitted: z.number().optional(),
  evidence: z.string().optional(),
  stage: z.optional(Pack.shape.stage),
  plan: z.optional(VerificationPlan),
});
type Found = Omit<z.input<typeof Output>, 'action'>;

function need<Name extends keyof Input>(input: Input, name: Name): NonNullable<Input[Name]> {
  const value = input[name];
  if (value === undefined) throw new Fault('BAD_OPTION', `The action ${input.action} needs "${name}".`);
  return value;
}

/** A line of code is exact or else withheld: the agent might write a placeholder back to the file. */
const code = (text: string, censor: Censor): string => withoutSecretLines(text, censor.text(text));

async function places(relation: 'definition' | 'references', input: Input, context: CallContext): Promise<Found> {
  const { host, signal, censor } = context;
  const symbol = need(input, 'symbol');
  const found = await host.supervisor[relation]({ symbol, path: input.path, line: input.line, signal });
  const shown = { ...found, places: found.places.map((place) => ({ ...place, text: code(place.text, censor) })) };
  return { ...shown, text: render.places(shown) };
}

const ACTIONS: Record<Input['action'], (input: Input, context: CallContext) => Promise<Found>> = {
  async search(input, { host: { supervisor }, signal, censor }) {
    if (input.text === undefined) {
      const { files: ranked } = await supervisor.search({ query: need(input, 'query'), signal });
      const files = ranked.map((file) => ({ ...file, reason: censor.text(file.reason) }));
      return { files, text: render.ranking(files) };
    }
    const { text, evidence } = await supervisor.grep({ text: input.text, folder: input.path, signal });
    const shown = code(text, censor).split('\n');
    const rows = text
      .split('\n')
      .map((row, at) => (row === shown[at] ? row : `${/^.*?:\d+: /.exec(row)?.[0] ?? ''}(secret)`));
    return { text: rows.join('\n') || 'No line holds that text.', evidence };
  },
  async read(input, { host, signal, censor }) {
    const { start, end } = input;
    const { text, evidence } = await host.supervisor.read({ path: need(input, 'path'), start, end, signal });
    return { text: code(text, censor), evidence };
  },
  async symbols(input, { host, signal }) {
    const found = await host.supervisor.symbols({ path: need(input, 'path'), signal });
    return { symbols: found.symbols, text: render.symbols(found) };
  },
  definition: (input, context) => places('definition', input, context),
  references: (input, context) => places('references', input, context),
  async diagnostics(input, { host, signal, censor }) {
    const found = await host.supervisor.diagnostics({ path: need(input, 'path'), signal });
    const shown = { ...found, problems: found.problems.map((one) => ({ ...one, message: censor.text(one.message) })) };
    return { ...shown, text: render.diagnostics(shown) };
  },
  async context(input, { host, signal }) {
    const { task } = input;
    const run = task === undefined ? host.run() : await host.begin?.(task, signal);
    // A pack is redacted as it is made.
    const { text, stage } = await (run?.context({ signal }) ??
      host.supervisor.context({ task: need(input, 'task'), signal }));
    return { text, stage };
  },
  async verification_plan(_, { host, signal, censor }) {
    const { gates, problems } = await host.supervisor.verificationPlan({ signal });
    const plan = {
      gates: gates.map((gate) => ({ ...gate, command: censor.text(gate.command) })),
      problems: problems.map((problem) => ({ ...problem, message: censor.text(problem.message) })),
    };
    return { plan, text: render.plan(plan) };
  },
};

export const codeTool = defineTool({
  name: 'ues_code',
  title: 'Find and read code',
  description: [
    'Finds and reads code in this project: search, read, symbols, definition, references, diagnostics, context and verification_plan.',
    'Start a task with context, which gives the files that matter and the tests that run them.',
    'A search with query ranks files by meaning, and one with text lists the lines that hold it.',
    "Definitions, references and diagnostics come from the project's language server where it has one.",
    'Use verification_plan to see what a verification would run, and why.',
    'Files outside the project and files with secrets are refused.',
    'A line shown as (secret) is withheld: never write it back.',
  ].join(' '),
  input: Input,
  output: Output,
  isReadOnly: true,
  async execute(input, context): Promise<Answer<z.input<typeof Output>>> {
    const found = await ACTIONS[input.action](input, context);
    return { text: found.text, structured: { action: input.action, ...found } };
  },
});
