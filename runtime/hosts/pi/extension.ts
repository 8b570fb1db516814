// The Pi extension. It translates Pi's events for a session, and holds no policy.
import type {
  ExtensionAPI,
  ExtensionContext,
  ToolResultEvent,
  ToolResultEventResult,
} from '@earendil-works/pi-coding-agent';
import { isDisabled, type ToolCall } from '../../index.ts';
import { Attachment, type Attached } from './attachment.ts';
import { kindOf, toolCallOf } from './calls.ts';
import { gate } from './gate.ts';
import { tell } from './screen.ts';
import { statusOf } from './status.ts';
import { Toolbox } from './toolbox.ts';

const ROLL_CALL = 'ues:roll-call';

/** The user and the project may each have installed one, and Pi does not start with two tools of one name. */
function isFirstCopy({ events }: ExtensionAPI): boolean {
  const others: true[] = [];
  events.emit(ROLL_CALL, others);
  if (others.length === 0) events.on(ROLL_CALL, (asked) => void (asked as true[]).push(true));
  return others.length === 0;
}

function pressureOf(context: ExtensionContext): number | undefined {
  const percent = context.getContextUsage()?.percent ?? undefined;
  return percent && Math.min(1, percent / 100);
}

/** A script that calls the shell gets its output as it is: only the model's own calls are compacted. */
async function compact(
  { supervisor, session, signal }: Attached,
  { toolName, parentToolCallId, input, content: [part, ...rest], structuredContent }: ToolResultEvent,
): Promise<ToolResultEventResult | undefined> {
  if (kindOf(toolName) !== 'shell' || parentToolCallId !== undefined || part?.type !== 'text') return undefined;
  const { exit_code: exitCode } = (structuredContent ?? {}) as { exit_code?: number };
  const output = { text: part.text, command: String(input.command), exitCode, signal };
  const { text, isCompacted } = await (session.run ?? supervisor).compact(output);
  return isCompacted ? { content: [{ type: 'text', text }, ...rest] } : undefined;
}

// Where a handler throws, Pi reports it and goes on without it. Only `tool_call` then blocks its call.
export default function ues(pi: ExtensionAPI): void {
  if (isDisabled(process.env) || !isFirstCopy(pi)) return;
  const attachment = new Attachment();
  const toolbox = new Toolbox(pi, attachment);
  /** By id, each call that reached the guards. Undefined where they refused it. */
  const calls = new Map<string, ToolCall | undefined>();

  toolbox.register();
  pi.registerCommand('ues-status', {
    description: "The task's budget, and whether the last verdict still holds",
    handler: async (_words, context) => tell(context, await statusOf(await attachment.open(context))),
  });

  pi.on('before_agent_start', async (event, context) => {
    const { session, screen, signal } = await attachment.open(context);
    screen.show('');
    if (event.messageType !== 'user') return undefined;
    const asked = { prompt: event.prompt, contextPressure: pressureOf(context), signal };
    const { context: content, toUser } = await session.onPrompt(asked);
    if (session.run) screen.decided(session.run.budget);
    tell(context, toUser, 'warning');
    return content ? { message: { customType: 'ues-context', content, display: false } } : undefined;
  });
  pi.on('before_agent_start', (_event, context) => toolbox.shape(context));

  pi.on('message_end', async ({ message }, context) => {
    if (message.role !== 'assistant') return;
    const { session } = await attachment.open(context);
    // Pi gives zeros where the provider gave no count.
    session.run?.report({ tokens: message.usage.totalTokens || null });
  });
  pi.on('turn_end', async (_event, context) => {
    const { session, screen } = await attachment.open(context);
    if (session.run) screen.decided(session.run.report({ contextPressure: pressureOf(context) }));
  });

  pi.on('tool_call', async (event, context) => {
    calls.set(event.toolCallId, undefined);
    const call = toolCallOf(event, context.cwd);
    const { refusal } = await (await attachment.open(context)).session.beforeTool({ call });
    if (refusal !== undefined) return { block: true, reason: refusal };
    calls.set(event.toolCallId, call);
    return undefined;
  });
  pi.on('tool_result', async (event, context) => await compact(await attachment.open(context), event));
  // Unlike `tool_result`, this also follows a call that another extension blocked, or that Pi found fault with.
  pi.on('tool_execution_end', async ({ toolCallId, toolName: name }, context) => {
    const { session } = await attachment.open(context);
    const call = calls.get(toolCallId);
    session.run?.toolCalled({ name, isMisuse: !calls.delete(toolCallId) });
    if (call) await session.afterTool({ call });
    if (name === 'ues_verify') await toolbox.shape(context);
  });

  pi.on('agent_before_settle', (event, context) => gate(attachment, event, context));
  // A refusal has moved the budget.
  pi.on('agent_before_settle', (event, context) => (event.continue ? toolbox.shape(context) : undefined));
  pi.on('session_shutdown', () => attachment.close());
}
