import type { Nudge, ToolCall } from '../../machines/contracts/session.ts';

/** What background proof needs to hear of a tool call, if anything. */
export function nudgeOf(session: string, when: 'beforeTool' | 'afterTool', call: ToolCall): Nudge | undefined {
  const about = { session, call: call.id ?? '' };
  if (call.kind === 'shell') return { ...about, type: when === 'beforeTool' ? 'shellStarted' : 'shellEnded' };
  if (when === 'beforeTool' || call.kind === 'read' || call.kind === 'other') return undefined;
  return { ...about, type: 'edited', files: 'paths' in call ? call.paths : [] };
}
