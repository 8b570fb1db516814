import { existsSync } from 'node:fs';
import { Script, type RunningScriptOptions, type ScriptOptions } from 'node:vm';
import { publish, readStart } from './unmocked.ts';

const [exists, NativeScript] = [existsSync, Script];
const { stringify } = JSON;
// oxlint-disable-next-line typescript/unbound-method -- called on a script below
const { createCachedData, runInThisContext } = Script.prototype;

/** How Vitest wraps a module. */
const WRAPPER_START = /^'use strict';async \([\w$,]*__vite_ssr_exports__[\w$,]*\)=>\{\{/;
const MAP_START = '\n//# sourceMappingURL=data:application/json;base64,';
const WRAPPER_END = '\n}}';
/** Only these could end a string, a template or a comment, and so make code of a line that looks like a comment. */
const ENDINGS = ['\r', '\u2028', '\u2029', '`', "'", '"', '*', '$'];
/** V8's compiled code keeps no other option, such as a handler of `import()`. */
const KEPT_OPTIONS = new Set(['filename', 'lineOffset', 'columnOffset']);

export function isRunnerModule(code: unknown, options: unknown): options is ScriptOptions {
  if (typeof code !== 'string' || typeof options !== 'object' || options === null) return false;
  return Object.keys(options).every((key) => KEPT_OPTIONS.has(key)) && WRAPPER_START.test(code);
}

/** Vitest reads the map from its own copy. V8 would only scan it, twice, and it is most of the text. */
export function withoutFinalMap(code: string): string {
  const mapAt = code.endsWith(WRAPPER_END) ? code.indexOf(MAP_START) : -1;
  if (mapAt < 0) return code;
  const rest = code.slice(mapAt, -WRAPPER_END.length);
  const isOnlyComments =
    rest.split('\n').every((line) => line === '' || line.startsWith('//#')) &&
    !ENDINGS.some((ending) => rest.includes(ending));
  return isOnlyComments ? code.slice(0, mapAt) + WRAPPER_END : code;
}

/**
 * Lets the workers of one run share what V8 has compiled. Otherwise each would compile the same modules again.
 * The second worker to evaluate a module leaves its compiled code for the others, so test files cost nothing.
 */
export class CompiledCode {
  /** Undefined once coverage has been taken. */
  #unshared: Map<string, { script: Script; origin: Buffer }> | undefined = new Map();

  /** For code that is saved as `emitted`. V8 checks no more than the length of the text, so that is what names it. */
  lookUp(emitted: string, options: ScriptOptions): (code: string) => unknown {
    const file = `${emitted}.compiled`;
    // Compiled code keeps the name and the offsets that it was compiled under.
    const origin = Buffer.from(stringify(options));
    const stored = exists(file) ? readStart(file) : undefined;
    const cachedData = stored?.subarray(-origin.length).equals(origin) ? stored.subarray(0, -origin.length) : undefined;
    return (code) => {
      const script = new NativeScript(code, { ...options, cachedData });
      if (!stored) this.#unshared?.set(file, { script, origin });
      return runInThisContext.call(script, options as RunningScriptOptions) as unknown;
    };
  }

  /** Call before coverage is taken: from then on, the compiled code says that its functions need not be reported. */
  share(isCoverageUntaken: boolean): void {
    for (const [file, { script, origin }] of isCoverageUntaken ? (this.#unshared ?? []) : []) {
      if (!exists(file)) publish(file, Buffer.concat([createCachedData.call(script), origin]));
    }
    this.#unshared = undefined;
  }
}
