import type { ExtensionContext } from '@earendil-works/pi-coding-agent';
import { headerOf } from '../../../machines/policy/telemetry/lines.ts';
import { printable } from '../../../machines/policy/wording.ts';
import manifest from '../../../package.json' with { type: 'json' };
import type { Budget, Progress, UserSettings } from '../../index.ts';

/** For the user, never the model. With no interface it goes to standard error. */
export function tell(context: ExtensionContext, text: string | undefined, level: 'info' | 'warning' = 'info'): void {
  if (!text) return;
  if (context.hasUI) context.ui.notify(printable(text), level);
  else process.stderr.write(`${printable(text)}\n`);
}

/** The observer's line in Pi's footer. With no interface, each new header is told. */
export class Screen {
  readonly #context: ExtensionContext;
  readonly #settings: UserSettings;
  #header = `UES ${manifest.version}`;
  #detail = '';
  #hasFailed = false;

  constructor(context: ExtensionContext, settings: UserSettings) {
    this.#context = context;
    this.#settings = settings;
  }

  get header(): string {
    return this.#header;
  }

  decided(budget: Budget): void {
    const header = headerOf(manifest.version, this.#settings.reasoningMode, budget);
    if (header === this.#header) return;
    this.#header = header;
    if (!this.#context.hasUI && this.#settings.observer !== 'off') tell(this.#context, header);
    this.show(this.#detail);
  }

  /** What follows the header, until the next call. */
  show(detail: string): void {
    this.#detail = detail;
    if (this.#settings.observer !== 'off')
      this.#context.ui.setStatus('ues', [this.#header, detail].filter(Boolean).join(' · '));
  }

  /** For a script that calls `pi -p`. An agent that `ues` has started leaves the verdict to its supervisor. */
  exitWith(hasFailed: boolean): void {
    if (this.#context.hasUI || process.env.UES_TURN !== undefined || hasFailed === this.#hasFailed) return;
    this.#hasFailed = hasFailed;
    process.exitCode = Number(hasFailed);
  }

  /** For the progress of one verification. It shows numbers only, so there is nothing to redact. */
  follower(): (progress: Progress) => void {
    let [finished, planned] = [0, 0];
    return (progress) => {
      if (progress.type === 'planned') planned += progress.toRun;
      else if (progress.type === 'finished') finished++;
      else return;
      if (planned > 0) this.show(`verifying ${Math.min(finished, planned)}/${planned}`);
    };
  }
}
