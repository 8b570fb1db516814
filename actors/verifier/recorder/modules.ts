import { existsSync, readFileSync, linkSync, writeFileSync } from 'node:fs';
import Module from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import vm from 'node:vm';
import { TSX, userCaller } from './callers.ts';
import { Coverage, type CoveredScript } from './coverage.ts';
import { isInstalled, type FileNotes } from './file-notes.ts';
import { before } from './patch.ts';
import { Quotes } from './quotes.ts';
import type { Recording } from './recording.ts';

const [exists, read, link, write] = [existsSync, readFileSync, linkSync, writeFileSync];
const BYTE_ORDER_MARK = '\uFEFF';
/** Nothing to decode or to normalise, which is slow in code that runs once. */
const PLAIN_ID = /^(?:file:\/\/)?(?:\/[\w@-][\w@.-]*)+$/;
const INLINE_MAP = /\n\/\/# sourceMappingURL=data:.*/;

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
  /** Code that a runner evaluated through `node:vm`, by file. */
  readonly #evaluated = new Map<string, Set<string>>();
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

    for (const name of ['runInThisContext', 'runInContext', 'compileFunction', 'Script', 'SourceTextModule']) {
      before(vm, name, ([code, ...rest]) => recording.watch(() => this.#noteEvaluation(String(code), rest.at(-1))));
    }
    for (const name of ['register', 'registerHooks']) {
      before(Module, name, () => this.#hookedBy.add(TSX.test(userCaller()) ? 'tsx' : 'unknown'));
    }
    const flags = `${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS ?? ''}`;
    if (/--(?:experimental-)?loader\b/.test(flags)) this.#hookedBy.add('unknown');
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
      // Most scripts are installed or Node's own, and turning a URL into a path is the costly part.
      const file = url.includes('/node_modules/') ? undefined : fileOf(url);
      return file !== undefined && file !== __filename && !isInstalled(file) && this.#notes.pathOf(file) === file;
    };
    const hasRequireHook = requireHooks().some((hook, index) => hook !== this.#originalHooks[index]);
    // An unknown transformer may turn a comment or an uncalled function into behaviour.
    const isLoaderKnown = !this.#hookedBy.has('unknown') && (!hasRequireHook || this.#hookedBy.has('tsx'));
    // Code from a compile cache may lack what coverage needs.
    const isFromCache = (Module as { getCompileCacheDir?: () => unknown }).getCompileCacheDir?.() !== undefined;
    const transformed: CoveredScript[] = [];

    for (const script of this.#coverage.take(isOurs)) {
      const file = fileOf(script.url) ?? '';
      if (!exists(file)) continue;
      const evaluated = [...(this.#evaluated.get(file) ?? [])].filter(({ length }) => length === script.length);
      if (evaluated.length === 1) this.#report(script, evaluated[0] ?? '', true);
      else if (evaluated.length > 1 || !isLoaderKnown || isFromCache) this.#recording.sendLater('read', file, true);
      else if (!this.#reportAsWritten(script, read(file, 'utf8'))) transformed.push(script);
    }
    for (const [index, code] of this.#coverage.sourcesOf(transformed).entries()) {
      this.#report(transformed[index] as CoveredScript, code, true);
    }
  }

  #noteEvaluation(code: string, options: unknown): void {
    const { filename, identifier } = Object(options) as { filename?: unknown; identifier?: unknown };
    const id = typeof options === 'string' ? options : (filename ?? identifier);
    if (typeof id !== 'string') return;
    this.#ids.add(id);
    const file = this.#notes.pathOf(fileOf(id));
    if (file === undefined || !exists(file)) return;
    if (/[\\/]node_modules[\\/]\.vite[\\/]/.test(file)) this.#recording.send('opaque', 'it used prebundled code', null);
    // With a query, such as `?raw`, a module is whatever a plugin makes of the file's bytes.
    if (isInstalled(file) || id.includes('?')) return this.#recording.sendLater('read', file, null);
    this.#notes.load(file);
    this.#evaluated.set(file, (this.#evaluated.get(file) ?? new Set<string>()).add(code));
  }

  #reportAsWritten(script: CoveredScript, text: string): boolean {
    const shift = text.length - script.length;
    if (this.#hookedBy.has('tsx') || !(shift === 0 || (shift === 1 && text.startsWith(BYTE_ORDER_MARK)))) return false;
    this.#report({ ...script, ran: script.ran.map((offset) => offset + shift) }, text, false);
    return true;
  }

  #report({ url, ran }: CoveredScript, fullCode: string, isEmitted: boolean): void {
    const file = fileOf(url) ?? '';
    // An inline source map is several times the size of the code that it describes.
    const mapAt = isEmitted ? fullCode.lastIndexOf('\n//# sourceMappingURL=data:') : -1;
    const code = mapAt < 0 ? fullCode : fullCode.slice(0, mapAt) + fullCode.slice(mapAt).replace(INLINE_MAP, '');
    const shifted = ran.map((offset) =>
      mapAt >= 0 && offset > mapAt ? offset - fullCode.length + code.length : offset,
    );
    const quoted = this.#quotes.rangesIn(code);
    if (!quoted) return this.#recording.sendLater('read', file, true);
    const emitted = isEmitted ? this.#save(file, code) : null;
    this.#recording.sendLater('script', file, this.#recording.settings.thread, shifted, quoted, emitted);
  }

  /** Workers share one copy of the same code. Comparing with it is cheaper than loading `node:crypto` to name it. */
  #save(source: string, code: string): string {
    const { log, thread } = this.#recording.settings;
    for (let variant = 0; ; variant++) {
      const file = `${path.dirname(log)}${path.sep}${path.basename(source)}-${code.length}-${variant}.js`;
      if (!exists(file)) {
        const own = `${file}.${thread}.js`;
        write(own, code);
        try {
          // Unlike a rename, a link never replaces what another worker has just put there.
          link(own, file);
        } catch {
          if (!exists(file)) return own;
        }
      }
      if (read(file).equals(Buffer.from(code))) return file;
    }
  }
}
