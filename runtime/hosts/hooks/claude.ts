import { eventOf, fieldsOf, hookOf, outputOf, textOf, textsOf } from './adapter.ts';
import type { Adapter, ToolKinds, Wire } from './adapter.ts';

const CHANGES = 'Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit';
const TOOLS: ToolKinds = {
  Bash: 'shell',
  PowerShell: 'shell',
  Read: 'read',
  Grep: 'read',
  Edit: 'write',
  MultiEdit: 'write',
  Write: 'write',
  NotebookEdit: 'write',
};
const WIRES: Wire[] = [
  { event: 'UserPromptSubmit', type: 'prompt' },
  { event: 'PreToolUse', type: 'beforeTool', matcher: `${CHANGES}|Read|Grep` },
  { event: 'PostToolUse', type: 'afterTool', matcher: CHANGES },
  { event: 'PostToolUseFailure', type: 'afterTool', matcher: 'Bash|PowerShell' },
  { event: 'Stop', type: 'stop' },
];

export const claude: Adapter = {
  title: 'Claude Code',
  file: '.claude/settings.json',
  wires: WIRES,
  stopDeadlineMs: 600_000,
  nextStep: 'Start Claude Code in this folder; /hooks lists the hooks.',
  read(payload, env) {
    // Cursor loads Claude Code's hooks too, and has its own.
    if (payload.cursor_version !== undefined) return undefined;
    const event = eventOf(WIRES, TOOLS, payload, textOf(fieldsOf(payload.tool_response).stdout));
    return hookOf(payload, textsOf(env.CLAUDE_PROJECT_DIR), event);
  },
  write({ context: additionalContext, refusal, toAgent, toUser, output: stdout }, payload) {
    const specific = outputOf({
      additionalContext,
      ...(stdout !== undefined && { updatedToolOutput: { ...fieldsOf(payload.tool_response), stdout } }),
      ...(refusal !== undefined && { permissionDecision: 'deny', permissionDecisionReason: refusal }),
    });
    return outputOf({
      ...(toAgent !== undefined && { decision: 'block', reason: toAgent }),
      systemMessage: toUser,
      hookSpecificOutput: specific && { hookEventName: payload.hook_event_name, ...specific },
    });
  },
  entry: (command, timeoutMs, matcher) => ({
    matcher,
    hooks: [{ type: 'command', command, timeout: timeoutMs / 1000 }],
  }),
  shellPayload: (command, cwd) => ({ hook_event_name: 'PreToolUse', cwd, tool_name: 'Bash', tool_input: { command } }),
};
