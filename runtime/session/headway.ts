import type { Progress } from '../../machines/contracts/observer.ts';
import type { Headway } from '../../machines/policy/session/gate-wording.ts';

/** Follows the progress of verifications, which run one at a time, and knows how far the latest has come. */
export class HeadwayLog {
  #verification = '';
  readonly #plans = new Map<string, { toRun: number; reused: number }>();
  readonly #outcomes = new Map<string, string>();

  readonly take = (progress: Progress): void => {
    if (progress.verification !== this.#verification) {
      this.#verification = progress.verification;
      this.#plans.clear();
      this.#outcomes.clear();
    }
    if (progress.type === 'planned' && !this.#plans.has(progress.gate)) this.#plans.set(progress.gate, progress);
    if (progress.type === 'started') this.#outcomes.set(progress.name, 'running');
    if (progress.type === 'finished') this.#outcomes.set(progress.name, progress.outcome);
  };

  get headway(): Headway {
    const having = (wanted: string): string[] =>
      [...this.#outcomes].flatMap(([name, outcome]) => (outcome === wanted ? name : []));
    const total = (key: 'toRun' | 'reused'): number =>
      [...this.#plans.values()].reduce((sum, one) => sum + one[key], 0);
    const [passed, failed] = [having('passed').length, having('failed')];
    return {
      proven: total('reused') + passed,
      left: total('toRun') - passed - failed.length,
      running: having('running'),
      failed,
    };
  }
}
