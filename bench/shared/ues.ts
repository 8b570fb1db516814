import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Command, Run } from './run-command.ts';

const EXIT_CODES = { PASS: 0, FAIL: 1, UNVERIFIED: 2 };

const reportSchema = z.object({
  verdict: z.enum(['PASS', 'FAIL', 'UNVERIFIED']),
  reasons: z.array(z.object({ code: z.string(), message: z.string() })),
  ran: z.array(z.string()),
  reused: z.array(z.string()),
});

export type UesReport = z.infer<typeof reportSchema>;

export function verifyCommand(cli: string, node: string = process.execPath): Command {
  if (!existsSync(cli)) throw new Error(`${cli} does not exist. Run \`npm run build\` first.`);
  return [node, resolve(cli), 'verify', '--json'];
}

/** Undefined when ues broke its contract: no report, or an exit code that contradicts it. */
export function readReport(run: Run): UesReport | undefined {
  try {
    const report = reportSchema.parse(JSON.parse(run.stdout));
    return EXIT_CODES[report.verdict] === run.exitCode ? report : undefined;
  } catch {
    return undefined;
  }
}

export function describeReasons(report: UesReport): string {
  return report.reasons.map(({ code, message }) => `${code}: ${message}`).join('; ');
}
