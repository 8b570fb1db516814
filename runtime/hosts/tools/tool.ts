import * as z from 'zod';
import type { Censor, Run, Supervisor, ToolInfo, VerifyOptions, VerifyResult } from '../../index.ts';

/** What the tools have of the host that offers them. */
export interface ToolHost {
  supervisor: Supervisor;
  /** The run of the task at hand, if there is one. */
  run(): Run | undefined;
  /** In place of the run's, for a host whose session has a baseline of its own. */
  verify?(options: VerifyOptions): Promise<VerifyResult>;
  /** For a host that sees no prompt: the agent has named its task. The result becomes `run()`. */
  begin?(task: string, signal: AbortSignal | undefined): Promise<Run>;
  /** Every tool that the host has, shown or not, with these among them. */
  tools(): ToolInfo[];
  /** A search has added to `run.tools`. The agent gets its answer once this has settled. */
  onHydrated?(): void | Promise<void>;
  /** The host's own commands for child agents, in place of the user's settings. They are read at each call. */
  readonly agent?: string[] | undefined;
  readonly reader?: string[] | undefined;
}

export interface CallContext {
  host: ToolHost;
  signal: AbortSignal | undefined;
  /** Takes one line, and redacts it. */
  tell: (line: string) => void;
  censor: Censor;
}

export interface Answer<Structured> {
  /** For the model. */
  text: string;
  structured: Structured;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  name: string;
  title: string;
  description: string;
  /** One flat object: several providers take no union at the top. */
  input: Input;
  output: Output;
  /** It changes no file of the project, and sends nothing out. */
  isReadOnly: boolean;
  /** Redacts what it answers. A mistake of the agent's is a `Fault` with the code `BAD_OPTION`. */
  execute(input: z.output<Input>, context: CallContext): Promise<Answer<z.input<Output>>>;
}

/** Without a bound of its own, its JSON Schema would spell out the largest safe integer. */
export const line = z.int().min(1).max(1e8).optional();

export function defineTool<Input extends z.ZodObject, Output extends z.ZodObject>(tool: Tool<Input, Output>): Tool {
  return tool;
}
