import * as z from 'zod';
import { defineTool, line } from './tool.ts';

export const evidenceTool = defineTool({
  name: 'ues_evidence',
  title: 'Read saved output',
  description: [
    "Reads the whole of an output that was shortened, or a failure's log.",
    'Give the path that the result named, with a range of lines or a text to look for.',
    'A mark such as [ues: lines 3-90 left out] has the same line numbers.',
    'Secrets are redacted, and no other file can be read.',
  ].join(' '),
  input: z.strictObject({
    path: z.string(),
    start: line,
    end: line,
    text: z.string().optional().describe('Only the lines that hold this'),
  }),
  output: z.object({ text: z.string(), isComplete: z.boolean() }),
  isReadOnly: true,
  async execute(input, { host, signal, censor }) {
    const found = await host.supervisor.evidence({ ...input, signal });
    const text = censor.text(found.text) || 'No line holds that text.';
    return { text, structured: { text, isComplete: found.evidence === undefined } };
  },
});
