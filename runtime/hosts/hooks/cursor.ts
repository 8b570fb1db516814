import {
  eventOf,
  hookOf,
  outputOf,
  textsOf,
  type Adapter,
  type Payload,
  type ToolKinds,
  type Wire,
} from './adapter.ts';

const TOOLS: ToolKinds = { Shell: 'shell', Read: 'read', Grep: 'read', Write: 'write', Delete: 'write' };
const WIRES: Wire[] = [
  { event: 'beforeSubmitPrompt', type: 'prompt' },
  { event: 'preToolUse', type: 'beforeTool', matcher: Object.keys(TOOLS).join('|') },
  { event: 'postToolUse', type: 'afterTool' },
  { event: 'postToolUseFailure', type: 'afterTool', matcher: 'Shell' },
  { event: 'stop', type: 'stop' },
];
/** Events for one kind of tool, which hold its arguments at the top. They work when wired by hand. */
const SPECIFIC = new Map([
  ['beforeShellExecution', ['preToolUse', 'Shell']],
  ['afterShellExecution', ['postToolUse', 'Shell']],
  ['beforeReadFile', ['preToolUse', 'Read']],
  ['afterFileEdit', ['postToolUse', 'Write']],
]);

function generic(payload: Payload): Payload {
  const [event, tool] = SPECIFIC.get(String(payload.hook_event_name)) ?? [];
  return event ? { hook_event_name: event, tool_name: tool, tool_input: payload } : payload;
}

export const cursor: Adapter = {
  title: 'Cursor',
  file: '.cursor/hooks.json',
  wires: WIRES,
  stopDeadlineMs: 60_000,
  nextStep: 'Open this folder in Cursor, and trust it. Its Hooks output channel shows what ues tells you.',
  read(payload) {
    // The user has stopped the agent, or the model has failed.
    if (payload.status === 'aborted' || payload.status === 'error') return undefined;
    const hook = hookOf(payload, textsOf(payload.workspace_roots), eventOf(WIRES, TOOLS, generic(payload)));
    const takesContext = payload.hook_event_name === 'postToolUse';
    return hook && { ...hook, context: takesContext ? 'deliver' : hook.event.type === 'prompt' ? 'keep' : undefined };
  },
  // Never `permission: "allow"`, which could stand in for the user's approval.
  write: ({ context, refusal, toAgent }, payload) =>
    outputOf({
      ...(payload.hook_event_name === 'beforeSubmitPrompt' && { continue: true }),
      ...(refusal !== undefined && { permission: 'deny', user_message: refusal, agent_message: refusal }),
      additional_context: context,
      followup_message: toAgent,
    }),
  entry: (command, timeoutMs, matcher) => ({ command, matcher, timeout: timeoutMs / 1000 }),
  shellPayload: (command, cwd) => ({ hook_event_name: 'preToolUse', cwd, tool_name: 'Shell', tool_input: { command } }),
};
