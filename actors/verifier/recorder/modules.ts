import { existsSync } from 'node:fs';
import Module from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import vm from 'node:vm';
import { TSX, userCaller } from './callers.ts';
import { CompiledCode, isRunnerModule, withoutFinalMap } from './compiled.ts';
import { Coverage, type CoveredScript } from './coverage.ts';
import { findEmitted, saveEmitted } from './emitted.ts';
import { isInstalled, type FileNotes } from './file-notes.ts';
import { around, before } from './patch.ts';
import { Quotes } from './quotes.ts';
import type { Recording } from './recording.ts';
import { readText } from './unmocked.ts';

const exists = existsSync;
const BYTE_ORDER_MARK = '\uFEFF';
/** Nothing to decode or to normalise, which is slow in code that runs once. */
const PLAIN_ID = /^(?:file:\/\/)?(?:\/[\w@-][\w@.-]*)+$/;
const INLINE_MAP_START = '\n//# sourceMappingURL=data:';
const INLINE_MAP = /\n\/\/# sourceMappingURL=data:.*/;
const VITE_IMPORT = /__vite_ssr_(?:dynamic_)?import__\(/;

interface CommonJsLoader {
  _extensions: Record<string, unknown>;
  prototype: { _compile: unknown };
}

/** The file that a script's URL or a runner's module id names. Virtual modules have none. */
function fileOf(id: string): string | undefined {
  if (path.sep === '/' && PLAIN_ID.test(id)) return id.startsWith('/') ? id : id.slice('file://'.length);
  if (id.startsWith('file://')) return fileURLToPath(id);
  const file = id.replace(/\?.*/, '');
  return path.isAbsolute(file) && !file.includes('\0') ? path.normalize(file) : undefined;
}

function requireHooks(): unknown[] {
  const loader = Module as unknown as CommonJsLoader;
  return [loader.prototype._compile, loader._extensions['.js'], loader._extensions['.ts']];
}

/** Notes the project's modules that this thread evaluates, and which of their functions ran. */
export class Modules {
  readonly #recording: Recording;
  readonly #notes: FileNotes;
  readonly #coverage = new Coverage();
  readonly #quotes = new Quotes();
  readonly #compiled = new CompiledCode();
  /** Code that a runner evaluated through `node:vm`, by file; with where it is saved, if that is known. */
  readonly #evaluated = new Map<string, Map<string, string | undefined>>();
  readonly #ids = new Set<string>();
  readonly #originalHooks = requireHooks();
  /** Who has hooked into Node's own loader. */
  readonly #hookedBy = new Set<'tsx' | 'unknown'>();

  constructor(recording: Recording, notes: FileNotes) {
    this.#recording = recording;
    this.#notes = notes;
    const { role } = recording.settings;
    // A runner's worker starts late, so that the runner's own start-up does not pay for coverage.
    if (role === 'worker') notes.onProjectModule = () => this.#coverage.start();
    else if (role === 'test' || role === 'child') this.#coverage.start();

    around(vm, 'runInThisContext', (proceed, args) => {
      let evaluate = (): unknown => proceed(args);
      recording.watch(() => {
        const [given, options] = args;
        if (role !== 'worker' || !isRunnerModule(given, options))
          return void this.#noteEvaluation(String(given), options);
        const code = withoutFinalMap(String(given));
        const compile = this.#prepare(code, options);
        evaluate = () => (compile ? compile(code) : proceed([code, options]));
      });
      return evaluate();
    });
    for (const name of ['runInContext', 'compileFunction', 'Script', 'SourceTextModule']) {
      before(vm, name, ([code, ...rest]) => recording.watch(() => this.#noteEvaluation(String(code), rest.at(-1))));
    }
    for (const name of ['register', 'registerHooks']) {
      before(Module, name, () => {
        recording.expectCompany();
        this.#hookedBy.add(TSX.test(userCaller()) ? 'tsx' : 'unknown');
      });
    }
    const flags = `${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS ?? ''}`;
    if (/--(?:experimental-)?loader\b/.test(flags)) {
      recording.expectCompany();
      this.#hookedBy.add('unknown');
    }
  }

  get evaluatedIds(): string[] {
    return [...this.#ids];
  }

  /** Forgets all that has run. From now on only a segment's sandbox is covered, from its first project module on. */
  reset(): void {
    this.#coverage.stop();
    this.#quotes.forget();
    this.#evaluated.clear();
    this.#ids.clear();
    this.#notes.onProjectModule = () => (this.#recording.isInSegment ? this.#coverage.start() : undefined);
  }

  /** A module that gets no `script` event here counts by its bytes. */
  flush(): void {
    const isOurs = (url: string): boolean => {
      const file = fileOf(url);
      return file !== undefined && file !== __filename && !isInstalled(file) && this.#notes.pathOf(file) === file;
    };
    const hasRequireHook = requireHooks().some((hook, index) => hook !== this.#originalHooks[index]);
    // An unknown transformer may turn a comment or an uncalled function into behaviour.
    const isLoaderKnown = !this.#hookedBy.has('unknown') && (!hasRequireHook || this.#hookedBy.has('tsx'));
    // Code from a compile cache may lack what coverage needs.
    const isFromCache = (Module as { getCompileCacheDir?: () => unknown }).getCompileCacheDir?.() !== undefined;
    const transformed: CoveredScript[] = [];

    this.#compiled.share(this.#coverage.isTrusted);
    for (const script of this.#coverage.take(isOurs)) {
      const file = fileOf(script.url) ?? '';
      if (!exists(file)) continue;
      const [evaluated, rival] = [...(this.#evaluated.get(file) ?? [])].filter(
        ([code]) => code.length === script.length,
      );
      if (evaluated && !rival) this.#reportEmitted(script, ...evaluated);
      else if (rival || !isLoaderKnown || isFromCache) this.#recording.sendLater('read', file, true);
      else if (!this.#reportAsWritten(script, readText(file))) transformed.push(script);
    }
    for (const [index, code] of this.#coverage.sourcesOf(transformed).entries()) {
      this.#reportEmitted(transformed[index] as CoveredScript, code);
    }
  }

  /** Notes a module of Vitest's. If another worker has saved the same code, the result shares its compilation. */
  #prepare(code: string, options: vm.ScriptOptions): ((code: string) => unknown) | undefined {
    const source = this.#noteEvaluation(code, options);
    if (source === undefined || !this.#coverage.isTrusted || code.includes(INLINE_MAP_START)) return undefined;
    const { file, isSaved } = findEmitted(this.#recording.settings.log, source, code);
    if (!isSaved) return undefined;
    this.#evaluated.get(source)?.set(code, file);
    return this.#compiled.lookUp(file, options);
  }

  /** Returns the module's file, if it may count by function. */
  #noteEvaluation(code: string, options: unknown): string | undefined {
    const { filename, identifier } = Object(options) as { filename?: unknown; identifier?: unknown };
    const id = typeof options === 'string' ? options : (filename ?? identifier);
    if (typeof id !== 'string') return undefined;
    this.#ids.add(id);
    const file = this.#notes.pathOf(fileOf(id));
    const isFile = file !== undefined && exists(file);
    if ((!isFile || isInstalled(file) || id.includes('?')) && VITE_IMPORT.test(code))
      this.#recording.sendLater('foreign-importer');
    if (!isFile) return undefined;
    if (/[\\/]node_modules[\\/]\.vite[\\/]/.test(file)) this.#recording.send('opaque', 'it used prebundled code', null);
    // With a query, such as `?raw`, a module is whatever a plugin makes of the file's bytes.
    if (isInstalled(file) || id.includes('?')) {
      this.#recording.sendLater('read', file, null);
      return undefined;
    }
    this.#notes.load(file);
    this.#evaluated.set(file, (this.#evaluated.get(file) ?? new Map<string, undefined>()).set(code, undefined));
    return file;
  }

  #reportAsWritten(script: CoveredScript, text: string): boolean {
    const shift = text.length - script.length;
    if (this.#hookedBy.has('tsx') || !(shift === 0 || (shift === 1 && text.startsWith(BYTE_ORDER_MARK)))) return false;
    this.#report({ ...script, ran: script.ran.map((offset) => offset + shift) }, text, () => null);
    return true;
  }

  #reportEmitted(script: CoveredScript, fullCode: string, saved?: string): void {
    if (saved) return this.#report(script, fullCode, () => saved);
    // An inline source map is several times the size of the code that it describes.
    const mapAt = fullCode.lastIndexOf(INLINE_MAP_START);
    const code = mapAt < 0 ? fullCode : fullCode.slice(0, mapAt) + fullCode.slice(mapAt).replace(INLINE_MAP, '');
    const ran = script.ran.map((offset) => (offset > mapAt ? offset - fullCode.length + code.length : offset));
    this.#report({ ...script, ran }, code, (file) => saveEmitted(this.#recording.settings.log, file, code));
  }

  #report({ url, ran }: CoveredScript, code: string, emittedAs: (file: string) => string | null): void {
    const file = fileOf(url) ?? '';
    const quoted = this.#quotes.rangesIn(code);
    if (!quoted) return this.#recording.sendLater('read', file, true);
    this.#recording.sendLater('script', file, this.#recording.settings.thread, ran, quoted, emittedAs(file));
  }
}
