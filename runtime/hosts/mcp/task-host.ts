import { takingTurns } from '../../../actors/shared/turns.ts';
import type { Run, Supervisor, ToolInfo } from '../../index.ts';
import { TOOLS, type ToolHost } from '../tools/index.ts';

/** An MCP server sees no prompt, so it learns of a task when the agent names one. It keeps the latest. */
export class TaskHost implements ToolHost {
  readonly supervisor: Supervisor;
  readonly #takeTurn = takingTurns();
  #present: { task: string; run: Run } | undefined;

  constructor(supervisor: Supervisor) {
    this.supervisor = supervisor;
  }

  run(): Run | undefined {
    return this.#present?.run;
  }

  begin(task: string, signal: AbortSignal | undefined): Promise<Run> {
    return this.#takeTurn(async () => {
      const earlier = this.#present;
      if (earlier?.task === task) return earlier.run;
      // The agent chooses when a run starts. With that moment as the baseline, it could hide a weakened test behind it.
      const run = await this.supervisor.startRun({ task, baseline: 'commit', signal });
      this.#present = { task, run };
      await earlier?.run.close();
      return run;
    });
  }

  tools(): ToolInfo[] {
    return TOOLS.map(({ name, description }) => ({ name, description }));
  }
}
