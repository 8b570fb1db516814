import type { Budget } from '../../machines/contracts/budget.ts';
import type { Compaction, FoundTools, ToolSurface } from '../../machines/contracts/tools.ts';
import type { Verdict } from '../../machines/contracts/verdict.ts';
import type { Evidence } from '../../machines/policy/budget/evidence.ts';
import { TOOL_BOUNDS } from '../../machines/policy/tools/bounds.ts';
import type { RunHost } from './host.ts';
import type { RunOptions } from './options.ts';
import * as calls from './tool-calls.ts';
import {
  checkToolOptions,
  type CompactOptions,
  type FindToolsOptions,
  type ToolsOptions,
  type ToolUse,
} from './tool-options.ts';

/** One run's dealings with the tool surface. */
export class RunTools {
  readonly #host: RunHost;
  readonly #id: string;
  readonly #options: RunOptions;
  readonly #called = new Set<string>();
  /** Since the last verdict. */
  #tally = { calls: 0, misuses: 0 };

  constructor(host: RunHost, id: string, options: RunOptions) {
    this.#host = host;
    this.#id = id;
    this.#options = options;
  }

  surface(
    options: ToolsOptions,
    known: { budget: Budget; evidence: Evidence },
    isPlanning: boolean,
  ): Promise<ToolSurface> {
    const { scope, isDeclaredHighRisk, runtimeFailures, verifierFailures } = known.evidence;
    const { files: groundedFiles = 0, subsystems = 0, domains = [], isInterface = false } = scope ?? {};
    return calls.tools(this.#host, options, {
      run: this.#id,
      task: this.#options.task.slice(0, TOOL_BOUNDS.taskChars),
      budget: known.budget,
      isPlanning,
      isHighRisk: isDeclaredHighRisk || domains.length > 0,
      runtimeFailures,
      verifierFailures,
      groundedFiles,
      subsystems,
      domains,
      isInterface,
      called: [...this.#called],
    });
  }

  find(options: FindToolsOptions): Promise<FoundTools> {
    return calls.findTools(this.#host, options, this.#id);
  }

  compact(options: CompactOptions): Promise<Compaction> {
    return calls.compact(this.#host, options, { id: this.#id, env: this.#options.env });
  }

  called(call: ToolUse): void {
    checkToolOptions('toolCalled', call);
    this.#tally.calls++;
    if (call.isMisuse) this.#tally.misuses++;
    else if (this.#called.size < TOOL_BOUNDS.listedTools) this.#called.add(call.name);
  }

  /** Only a PASS or a FAIL tells the learner anything. Never rejects: the verdict is already made. */
  async judged(verdict: Verdict): Promise<void> {
    if (verdict === 'UNVERIFIED' || this.#host.settings.user.toolDescriptions !== 'auto') return;
    const sample = { run: this.#id, hasPassed: verdict === 'PASS', ...this.#tally };
    this.#tally = { calls: 0, misuses: 0 };
    await calls
      .toolEngineOf(this.#host)
      .learn(sample)
      .catch(() => undefined);
  }
}
