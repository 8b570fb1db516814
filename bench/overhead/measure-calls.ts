import { resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { runOrThrow, type Place } from '../shared/run-command.ts';
import { verifyCommand } from '../shared/ues.ts';
import { Embedded } from './embedded.ts';
import { medians, prove, type Timer } from './timing.ts';

export const INTERFACES = ['command', 'beside a resident', 'library', 'MCP'] as const;
type Interface = (typeof INTERFACES)[number];

/** Median milliseconds, by call and then by the interfaces that offer it. */
export type CallTimes = Record<string, Partial<Record<Interface, number>>>;

/** What the calls ask about: a source file, a function in it, and a task. */
export interface Topic {
  path: string;
  symbol: string;
  task: string;
}

interface Call {
  command?: string[];
  library?: [method: string, options?: object];
  mcp?: [tool: string, input: Record<string, unknown>];
}

function callsAbout({ path, symbol, task }: Topic, cwd: string): Record<string, Call> {
  const code = (action: string, method: string, input: Record<string, string>): Call => ({
    library: [method, input],
    mcp: ['ues_code', { action, ...input }],
  });
  const review = (name: string): Call => ({ command: [name], library: [name] });
  const edit = { hook_event_name: 'PreToolUse', tool_name: 'Edit', tool_input: { file_path: resolve(cwd, path) } };
  return {
    verify: { command: ['verify'], library: ['verify'], mcp: ['ues_verify', {}] },
    why: review('why'),
    'why PATH': { command: ['why', path], library: ['why', { path }] },
    plan: { command: ['plan', task], library: ['plan', { task }] },
    context: { command: ['context', task], ...code('context', 'context', { task }) },
    status: review('status'),
    report: review('report'),
    doctor: review('doctor'),
    'hook, before an edit': { command: ['hook', 'claude', JSON.stringify({ session_id: 'bench', cwd, ...edit })] },
    search: code('search', 'search', { query: task }),
    grep: code('search', 'grep', { text: symbol }),
    read: code('read', 'read', { path }),
    symbols: code('symbols', 'symbols', { path }),
    definition: code('definition', 'definition', { symbol }),
    references: code('references', 'references', { symbol }),
    diagnostics: code('diagnostics', 'diagnostics', { path }),
    'verification plan': code('verification_plan', 'verificationPlan', {}),
  };
}

/** Every call through each interface that offers it, in a project that is proven and does not change. */
export async function measureCalls(
  cli: string,
  place: Place & { scratch: string },
  topic: Topic,
  runs: number,
): Promise<CallTimes> {
  const calls = Object.entries(callsAbout(topic, place.cwd));
  const times: CallTimes = Object.fromEntries(calls.map(([name]) => [name, {}]));
  async function through(way: Interface, timerOf: (call: Call) => Timer | undefined): Promise<void> {
    for (const [name, call] of calls) {
      const time = timerOf(call);
      if (time) times[name] = { ...times[name], [way]: (await medians({ time }, runs)).time };
    }
  }
  const asCommand = ({ command }: Call): Timer | undefined =>
    command?.[0] === 'verify'
      ? async () => (await prove(verifyCommand(cli), place, 0)).wallMs
      : command && (async () => (await runOrThrow([process.execPath, resolve(cli), ...command], place)).wallMs);

  await through('command', asCommand);
  {
    await using embedded = new Embedded(cli, place, 'offers');
    await through('library', ({ library }) => library && (() => embedded.time(...library)));
    await through('beside a resident', asCommand);
  }

  const client = new Client({ name: 'bench', version: '1.0.0' });
  await using _client = { [Symbol.asyncDispose]: () => client.close() };
  const launch = { command: process.execPath, args: [resolve(cli), 'mcp'], cwd: place.cwd };
  await client.connect(new StdioClientTransport({ ...launch, env: place.env as Record<string, string> }));
  async function callTool(name: string, input: Record<string, unknown>): Promise<number> {
    const startMs = performance.now();
    const { isError, content } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(`${name} failed: ${JSON.stringify(content)}`);
    return performance.now() - startMs;
  }
  await through('MCP', ({ mcp }) => mcp && (() => callTool(...mcp)));
  return times;
}
