import * as z from 'zod';
import { FoundTools } from '../../../machines/contracts/tools.ts';
import { TOOL_BOUNDS } from '../../../machines/policy/tools/bounds.ts';
import { DISPATCHER } from '../../../machines/policy/tools/capabilities.ts';
import { listOf } from '../../../machines/policy/wording.ts';
import { defineTool } from './tool.ts';

export const toolSearchTool = defineTool({
  name: DISPATCHER,
  title: 'Find more tools',
  description: [
    'You may have more tools than you are shown, such as ues_code to find code and ues_evidence to read logs.',
    'Give a name, or say what you need to do. The tools that fit can be called from your next step on.',
  ].join(' '),
  input: z.strictObject({ query: z.string().trim().min(1).max(TOOL_BOUNDS.taskChars) }),
  output: z.object(FoundTools.shape),
  isReadOnly: true,
  async execute({ query }, { host, signal }) {
    const tools = host.tools();
    const { found } = await (host.run() ?? host.supervisor).findTools({ query, tools, signal });
    if (found.length > 0) await host.onHydrated?.();
    const names = listOf(
      tools.map(({ name }) => name),
      TOOL_BOUNDS.places,
    );
    const rows = found.map(({ name, description }) => `${name}: ${description}`);
    const text = rows.length > 0 ? ['You can now call:', ...rows].join('\n') : `No tool fits. Ask by name: ${names}.`;
    return { text, structured: { found } };
  },
});
