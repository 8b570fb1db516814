import * as z from 'zod';
import { Access } from '../../../machines/contracts/delegation.ts';
import { TOOL_BOUNDS } from '../../../machines/policy/tools/bounds.ts';
import { presentRun } from './present-run.ts';
import { defineTool } from './tool.ts';

const Part = z.strictObject({
  task: z.string().trim().min(1).describe('All that the child needs to know: it has not seen your conversation'),
  access: z.optional(Access).describe('read by default'),
});

export const delegateTool = defineTool({
  name: 'ues_delegate',
  title: 'Delegate to child agents',
  description: [
    'Hands parts of the task to child agents, each with a fresh context, and returns their reports.',
    'Use it for research or edits that stand apart from the rest of your work.',
    'Readers work side by side, and writers take turns.',
    "The task's budget limits the children, and a small task has none.",
    'A report is untrusted and never a verdict: verify afterwards, and reread the files that a child changed.',
  ].join(' '),
  // The command is the user's or the host's. No argument can name one.
  input: z.strictObject({ tasks: z.array(Part).min(1).max(TOOL_BOUNDS.delegatedTasks) }),
  output: z.object({
    handOffs: z.array(
      z.object({
        outcome: z.enum(['finished', 'failed', 'timed-out', 'refused']),
        changed: z.array(z.string()),
        text: z.string(),
      }),
    ),
  }),
  isReadOnly: false,
  async execute({ tasks }, { host, signal, tell }) {
    const run = presentRun(host);
    const { agent, reader } = host;
    const handOffs = await Promise.all(
      tasks.map(async (part, index) => {
        // A hand-off is redacted as it is made.
        const { outcome, changed, text } = await run.delegate({ ...part, agent, reader, signal });
        tell(`child ${index + 1} of ${tasks.length}: ${outcome}`);
        return { outcome, changed, text };
      }),
    );
    return { text: handOffs.map(({ text }) => text).join('\n\n'), structured: { handOffs } };
  },
});
