// Adapters are in the hooks' small bundle, so they read a payload without zod. The session checks what they make of it.
import type { SessionAnswer, SessionEvent, ToolCall } from '../../../machines/contracts/session.ts';

export type Payload = Record<string, unknown>;

/** A hook's payload, in the session's terms. */
export interface Hook {
  id: string;
  cwd: string;
  /** The folders that the host calls its project. */
  folders: string[];
  event: SessionEvent;
  /** For a host whose prompts take no context: it is kept from the prompt, until an event that takes it. */
  context?: 'keep' | 'deliver';
}

export interface Wire {
  event: string;
  type: SessionEvent['type'];
  matcher?: string;
}

/** One host's formats. It holds no policy. */
export interface Adapter {
  title: string;
  /** From the project's root. */
  file: string;
  wires: Wire[];
  /** How long the host lets a stop hook run by default. `init` writes the same. */
  stopDeadlineMs: number;
  /** What the user has left to do after `init`. */
  nextStep: string;
  /** Undefined for an event that is none of ours. */
  read(payload: Payload, env: NodeJS.ProcessEnv): Hook | undefined;
  /** Undefined where the host needs no output. */
  write(answer: SessionAnswer, payload: Payload): object | undefined;
  /** An entry of an event's list in the host's settings. */
  entry(command: string, timeoutMs: number, matcher: string | undefined): object;
  /** The payload with which the host would ask to run this shell command. */
  shellPayload(command: string, cwd: string): Payload;
}

export const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
export const textsOf = (...values: unknown[]): string[] => values.flat().flatMap((value) => textOf(value) || []);
export const fieldsOf = (value: unknown): Payload => (typeof value === 'object' && value ? (value as Payload) : {});

export type ToolKinds = Record<string, Exclude<ToolCall['kind'], 'other'>>;

/** `include` lists paths for one of Gemini's tools, and is a filter for another. */
const PATH_FIELDS = [
  'include',
  'file_path',
  'notebook_path',
  'absolute_path',
  'target_file',
  'path',
  'paths',
  'dir_path',
];
/** A search's filter names the files that it reads. */
const FILTER_FIELDS = ['glob', 'include', 'include_pattern'];
const TEXT_FIELDS = ['content', 'contents', 'new_string', 'newText', 'new_source'];

/** What an editing tool would write, where it has one text or a list of `edits`. */
export function writtenBy(input: unknown): string {
  const edits = [input, fieldsOf(input).edits].flat().map(fieldsOf);
  return edits.flatMap((edit) => textsOf(...TEXT_FIELDS.map((field) => edit[field]))).join('\n');
}

/** Hosts name a tool's arguments much alike. */
function toolCallOf(kinds: ToolKinds, payload: Payload): ToolCall {
  const name = textOf(payload.tool_name) ?? '';
  const kind = Object.hasOwn(kinds, name) ? kinds[name] : undefined;
  const input = fieldsOf(payload.tool_input);
  const id = textOf(payload.tool_use_id);
  if (kind === undefined) return { kind: 'other' };
  if (kind === 'patch') return { kind, patch: textsOf(input.command, input.input, input.patch).join('\n') };
  if (kind !== 'shell') {
    const given = (fields: string[]): string[] => textsOf(...fields.map((field) => input[field]));
    return { kind, paths: given(PATH_FIELDS), filters: given(FILTER_FIELDS), text: writtenBy(input) };
  }
  const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
  const command = textOf(input.command) ?? textsOf(input.command).map(quoted).join(' ');
  return { kind, id, command, cwd: textsOf(input.workdir, input.working_directory, input.dir_path, input.cwd)[0] };
}

/** `output` is what a shell command printed, where the host lets a hook replace it. */
export function eventOf(wires: Wire[], kinds: ToolKinds, payload: Payload, output?: string): SessionEvent | undefined {
  const type = wires.find(({ event }) => event === payload.hook_event_name)?.type;
  if (type === undefined || type === 'stop') return type && { type };
  if (type === 'prompt') return { type, prompt: textOf(payload.prompt) ?? '' };
  const call = toolCallOf(kinds, payload);
  return type === 'afterTool' && call.kind === 'shell' ? { type, call, output } : { type, call };
}

export function hookOf(payload: Payload, folders: string[], event: SessionEvent | undefined): Hook | undefined {
  const [id = 'unnamed'] = textsOf(payload.conversation_id, payload.session_id);
  const [cwd = process.cwd()] = textsOf(payload.cwd, folders);
  return event && { id, cwd, folders, event };
}

/** Without what is undefined. Undefined if that leaves nothing. */
export function outputOf(fields: Payload): object | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}
