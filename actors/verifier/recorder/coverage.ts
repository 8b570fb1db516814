import type { Profiler } from 'node:inspector';
import { before, nativeBinding } from './patch.ts';

export interface CoveredScript {
  id: string;
  url: string;
  length: number;
  /** Start and end of each function that ran, in turn. */
  ran: number[];
}

/** What `inspector.Session` wraps. It gives answers as text, so that most of a large one need never be parsed. */
interface Connection {
  dispatch(message: string): void;
  disconnect(): void;
}
type ConnectionClass = (new (onMessage: (message: string) => void) => Connection) & { prototype: Connection };

const { parse, stringify } = JSON;
/** Inside a JSON string the quotes would be escaped, so this matches only where a script's record begins. */
const SCRIPT_START = '{"scriptId":"';
/** That of a script which is neither Node's own nor installed, as most are. */
const RECORD_START = /\{"scriptId":"\d+","url":("(?!node:|[^"]*\/node_modules\/)(?:[^"\\]|\\.)*")/g;

/** Node can be built without one. */
function findInspector(): ConnectionClass | undefined {
  try {
    return nativeBinding('inspector').Connection as ConnectionClass | undefined;
  } catch {
    return undefined;
  }
}

/** V8's record of which functions ran. Without call counts it costs hot code nothing. */
export class Coverage {
  readonly #Connection = findInspector();
  /** False once anyone else has taken the record, which resets it. */
  isTrusted = this.#Connection !== undefined && !process.env.NODE_V8_COVERAGE;
  #session: Connection | undefined;
  #answer = '';
  readonly #lengths = new Map<string, number>();

  constructor() {
    if (!this.#Connection) return;
    before(this.#Connection.prototype, 'dispatch', ([message], session) => {
      if (session !== this.#session && /"Profiler\.\w+Coverage"/.test(String(message))) this.isTrusted = false;
    });
  }

  start(): void {
    if (this.#session || !this.#Connection || !this.isTrusted) return;
    try {
      this.#session = new this.#Connection((message) => {
        if (message.startsWith('{"id"')) this.#answer = message;
      });
    } catch {
      // The parent process of `node --test` has no inspector.
      this.isTrusted = false;
      return;
    }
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

  /** What ran since the last take, outside Node and installed packages. A script that began before `start` is left out: its record has a gap. */
  take(isWanted: (url: string) => boolean): CoveredScript[] {
    if (!this.#session || !this.isTrusted) return [];
    const answer = this.#ask('Profiler.takePreciseCoverage');
    return [...answer.matchAll(RECORD_START)].flatMap(({ 1: quotedUrl = '', index }) => {
      const url = parse(quotedUrl) as string;
      if (!isWanted(url)) return [];
      // A record ends with its list of functions; a comma or the rest of the answer follows.
      const next = answer.indexOf(SCRIPT_START, index + 1);
      const json = answer.slice(index, answer.lastIndexOf('}]}', next < 0 ? undefined : next) + '}]}'.length);
      const { scriptId: id, functions } = parse(json) as Profiler.ScriptCoverage;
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
    return sources.map((answer) => (parse(answer) as { result: { scriptSource: string } }).result.scriptSource);
  }

  /** A connection in the same thread answers before `dispatch` returns. */
  #ask(method: string, params: object = {}): string {
    this.#answer = '';
    this.#session?.dispatch(stringify({ id: 1, method, params }));
    if (!this.#answer.startsWith('{"id":1,"result"')) throw new Error(`${method} answered ${this.#answer}`);
    return this.#answer;
  }
}
