import { eventOf, fieldsOf, hookOf, outputOf, textOf, textsOf } from './adapter.ts';
import type { Adapter, ToolKinds, Wire } from './adapter.ts';

const TOOLS: ToolKinds = {
  run_shell_command: 'shell',
  write_file: 'write',
  replace: 'write',
  read_file: 'read',
  read_many_files: 'read',
  grep_search: 'read',
  search_file_content: 'read',
};
const WIRES: Wire[] = [
  { event: 'BeforeAgent', type: 'prompt' },
  { event: 'BeforeTool', type: 'beforeTool', matcher: `^(${Object.keys(TOOLS).join('|')})$` },
  { event: 'AfterTool', type: 'afterTool', matcher: '^(run_shell_command|write_file|replace)$' },
  { event: 'AfterAgent', type: 'stop' },
];

export const gemini: Adapter = {
  title: 'Gemini CLI',
  file: '.gemini/settings.json',
  wires: WIRES,
  stopDeadlineMs: 60_000,
  nextStep: 'Start Gemini CLI in this folder, and trust it: an untrusted folder has no hooks. /hooks lists them.',
  read(payload, env) {
    // A result can only be replaced by an error, which would be untrue of a command that has succeeded.
    const result = textOf(fieldsOf(payload.tool_response).llmContent) ?? '';
    const event = eventOf(WIRES, TOOLS, payload, /^Exit Code: [1-9]\d*$/m.test(result) ? result : undefined);
    return hookOf(payload, textsOf(env.GEMINI_PROJECT_DIR), event);
  },
  write({ context, refusal, toAgent, toUser, output }, payload) {
    const shortened = output && `The command ran, and failed:\n${output}`;
    const reason = refusal ?? toAgent ?? shortened;
    return outputOf({
      ...(reason !== undefined && { decision: 'deny', reason }),
      systemMessage: toUser,
      hookSpecificOutput: context && { hookEventName: payload.hook_event_name, additionalContext: context },
    });
  },
  entry: (command, timeout, matcher) => ({ matcher, hooks: [{ name: 'ues', type: 'command', command, timeout }] }),
  shellPayload: (command, cwd) => ({
    hook_event_name: 'BeforeTool',
    cwd,
    tool_name: 'run_shell_command',
    tool_input: { command },
  }),
};
