import inspector, { type Profiler } from 'node:inspector';
import { before } from './patch.ts';

export interface CoveredScript {
  id: string;
  url: string;
  length: number;
  /** Start and end of each function that ran, in turn. */
  ran: number[];
}

/** V8's record of which functions ran. Without call counts it costs hot code nothing. */
export class Coverage {
  /** False once anyone else has taken the record, which resets it. */
  isTrusted = !process.env.NODE_V8_COVERAGE;
  #session: inspector.Session | undefined;
  readonly #lengths = new Map<string, number>();

  constructor() {
    before(inspector.Session.prototype, 'post', ([method], session) => {
      if (session !== this.#session && /^Profiler\..*Coverage$/.test(String(method))) this.isTrusted = false;
    });
  }

  start(): void {
    if (this.#session || !this.isTrusted) return;
    const session = new inspector.Session();
    try {
      session.connect();
    } catch {
      // The parent process of `node --test` has no inspector.
      this.isTrusted = false;
      return;
    }
    this.#session = session;
    this.#ask('Profiler.enable');
    this.#ask('Profiler.startPreciseCoverage', { callCount: false, detailed: false });
  }

  /** V8 reports a function once, even one that a later sandbox shares. Only a new start makes it forget. */
  stop(): void {
    if (!this.#session) return;
    if (this.isTrusted) this.#ask('Profiler.stopPreciseCoverage');
    this.#session.disconnect();
    this.#session = undefined;
    this.#lengths.clear();
  }

  /** What ran since the last take. A script that began before `start` is left out: its record has a gap. */
  take(isWanted: (url: string) => boolean): CoveredScript[] {
    if (!this.#session || !this.isTrusted) return [];
    const { result } = this.#ask('Profiler.takePreciseCoverage') as Profiler.TakePreciseCoverageReturnType;
    return result.flatMap(({ scriptId: id, url, functions }) => {
      if (!isWanted(url)) return [];
      const ran: number[] = [];
      for (const { functionName, ranges } of functions) {
        const [range] = ranges;
        if (!range?.count) continue;
        if (
          functionName === '' &&
          range.startOffset === 0 &&
          (this.#lengths.get(id) ?? range.endOffset) === range.endOffset
        ) {
          this.#lengths.set(id, range.endOffset);
        } else if (!functionName.startsWith('<')) {
          // `<...>` names the initializers of class fields, which belong to the code around the class.
          ran.push(range.startOffset, range.endOffset);
        }
      }
      const length = this.#lengths.get(id);
      return length === undefined ? [] : [{ id, url, length, ran }];
    });
  }

  /** The code that V8 was really given. Turning the debugger on is slow, so this is a last resort. */
  sourcesOf(scripts: CoveredScript[]): string[] {
    if (scripts.length === 0) return [];
    this.#ask('Debugger.enable');
    const sources = scripts.map(({ id }) => this.#ask('Debugger.getScriptSource', { scriptId: id }));
    this.#ask('Debugger.disable');
    return sources.map((answer) => (answer as { scriptSource: string }).scriptSource);
  }

  /** A session in the same thread answers before `post` returns. */
  #ask(method: string, parameters: object = {}): unknown {
    let outcome: { error: Error | null; answer: unknown } | undefined;
    this.#session?.post(method, parameters, (error, answer) => (outcome = { error, answer }));
    if (!outcome || outcome.error) throw outcome?.error ?? new Error(`${method} gave no answer`);
    return outcome.answer;
  }
}
