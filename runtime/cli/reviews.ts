import type { Command } from 'commander';
import { findRoot, lookOnce, openCensor, type Looks } from '../index.ts';
import { EXIT_CODES, print, type Render } from './terminal.ts';

/** `ues report`, `ues status` and `ues doctor`. */
export function addReviewCommands(ues: Command, signal: AbortSignal): void {
  function add<Answer>(
    name: string,
    description: string,
    ask: (looks: Looks) => Promise<Answer>,
    load: () => Promise<Render<Answer>>,
  ): void {
    ues
      .command(name)
      .description(description)
      .option('--json', 'print the answer as JSON')
      .action(async ({ json }: { json?: boolean }) => {
        const root = findRoot(process.cwd());
        const [answer, render, censor] = await Promise.all([lookOnce({ root }, ask), load(), openCensor(root)]);
        print(answer, json, (value, colours) => censor.rendered(render(value, colours)));
      });
  }

  add(
    'report',
    'where the time of the last verification or run went, and what was wasted',
    (looks) => looks.report({ signal }),
    async () => (await import('./report.ts')).renderReport,
  );
  add(
    'status',
    'the last verdict and whether it still holds; receipts, the resident and the state',
    (looks) => looks.status({ signal }),
    async () => (await import('./status.ts')).renderStatus,
  );
  add(
    'doctor',
    'what is wrong in this set-up, and how to fix it: exits 1 on a problem',
    async (looks) => {
      const diagnosis = await looks.doctor({ signal });
      if (!diagnosis.isHealthy) process.exitCode = EXIT_CODES.FAIL;
      return diagnosis;
    },
    async () => (await import('./doctor.ts')).renderDiagnosis,
  );
}
