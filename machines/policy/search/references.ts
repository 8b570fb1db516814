// The files that a text names by path, by module or by stack frame.
import { isNameCharacter, moduleName, type Catalog } from './catalog.ts';
import { kindOf } from './file-kinds.ts';
import { languageOf } from './languages.ts';
import { SEARCH_LIMITS } from './limits.ts';
import { bothEnds } from './task-text.ts';

export interface Reference {
  /** As the text has it. */
  name: string;
  /** The files that fit it best. None for a path that the repository lacks. */
  files: number[];
  by: 'path' | 'module';
  /** False where it may as well mean another project's file: good for ranking, but not ground. */
  isSure: boolean;
  line?: number;
  /** For a stack frame: how many of the repository's frames lie between it and the fault. */
  depth?: number;
}

const TOKEN = /[\w.@+~/:-]+/g;
const NAME = /^(.*?)(?:[.:]*|:\d.*)$/;
const FILE_NAME = /^(.*\.[A-Za-z]\w{0,9})(?:[.:]*|:\d.*|::.*)$/;
const LINE = /^(?::|", line |, line |:line |#L|\(| line | on line )(\d{1,7})/;
const FRAME = /^\s*(?:at |File |from |❯ |--> |#\d+ |\d+: |[^\s]*:\d+(?::|\s|$))|panicked at |@\w+:\/\//;
const NOTEBOOK_FRAME = /^ in [\w<]+[(>]/;
/** Python and its tools print the innermost frame last. */
const INNERMOST_LAST = /\.pyx?$/;
const JVM_FRAME = /\bat (?:[\w.@]+\/+)?((?:[a-z_]\w*\.)+)[\w$.<>]+\((\w+\.(?:java|kt|scala|groovy)):/g;
const INSTALLED = /^.*(?:(?:site|dist)-packages|node_modules|\/pkg\/mod|\.cargo\/registry|\/gems)\//;
const SYSTEM =
  /^node:|^internal\/|\/lib\/python[\d.]+\/|\/Python\d*\/[Ll]ib\/|^\/rustc\/|\/go\/src\/(?![\w-]+\.)|^(?:java|javax|jdk|sun)\//;
const ROOTED = /^(?:[/~]|\.\.?\/|[ab]\/|[\w-]+:\/)/;
const WEB_ADDRESS = /^(?:https?:|www\.)/;
const SOURCE_ADDRESS = /\/(?:blob|blame|raw|tree|src)\/|githubusercontent|\/\/(?:localhost|127\.)/;
const WELL_KNOWN = /^(?:readme|changelog|contributing|licen[cs]e|(?:make|docker|gem|rake|just)file)$/i;

/** How many whole segments of `path` end at `end` in the text, and whether that is all of it. */
function overlap(text: string, end: number, path: string): { chars: number; segments: number } {
  let best = { chars: 0, segments: 0 };
  for (let chars = 1; chars <= path.length && text[end - chars] === path[path.length - chars]; chars++) {
    const startsSegment = chars === path.length || path[path.length - chars - 1] === '/';
    if (startsSegment && !isNameCharacter(text[end - chars - 1])) best = { chars, segments: best.segments + 1 };
  }
  return best;
}

function byPath(catalog: Catalog, line: string, end: number, name: string): Reference | undefined {
  const fits = catalog.endingIn(/[\w.@+-]*$/.exec(name)?.[0] ?? '').map((file) => {
    const { chars, segments } = overlap(line, end, catalog.pathOf(file));
    const isWhole = chars === catalog.pathOf(file).length;
    return { file, chars, segments, isWhole, fit: chars && chars + (isWhole ? 0.5 : 0) };
  });
  const best = fits.reduce(
    (a, b) => (b.fit > a.fit ? b : a),
    fits[0] ?? { chars: 0, segments: 0, isWhole: false, fit: 0 },
  );
  const inPackage = INSTALLED.test(name) ? name.replace(INSTALLED, '') : undefined;
  const isForeign =
    inPackage === undefined && (SYSTEM.test(name) || (WEB_ADDRESS.test(name) && !SOURCE_ADDRESS.test(name)));
  if (isForeign) return undefined;
  const isSure =
    inPackage === undefined
      ? best.chars >= name.replace(/^(?:\.{1,2}\/|[@~]\/)+/, '').length ||
        (best.isWhole && (best.segments > 1 || ROOTED.test(name)))
      : best.chars >= inPackage.length && best.segments > 1;
  if (best.fit > 0 && (isSure || best.segments > 1)) {
    const files = fits.filter(({ fit }) => fit === best.fit).map(({ file }) => file);
    return { name: best.chars > name.length ? line.slice(end - best.chars, end) : name, files, by: 'path', isSure };
  }
  const isOfProject =
    inPackage === undefined && !WEB_ADDRESS.test(name) && !/^[A-Z]\w+\.js$|^\./.test(name.replace(/^\.\//, ''));
  const isFile =
    kindOf(name) === 'prose' || /\.(?:json|ya?ml|toml)$/.test(name) || (languageOf(name) && /\/|\.\w\w+$/.test(name));
  return isOfProject && isFile && FILE_NAME.test(name) ? { name, files: [], by: 'path', isSure: true } : undefined;
}

/** `pkg.mod.Thing`, `crate::mod::thing` or `lib/mod`: the longest start of it that is a module. */
function byModule(catalog: Catalog, name: string): Reference | undefined {
  if (WELL_KNOWN.test(name)) {
    const files = catalog.modulesNamed(name);
    const outermost = files.filter((file) => !catalog.pathOf(file).includes('/'));
    return files.length > 0
      ? { name, files: outermost.length > 0 ? outermost : files, by: 'path', isSure: true }
      : undefined;
  }
  const segments = name.split(/[./]|::/).filter(Boolean);
  for (let count = Math.min(segments.length, 12); count >= 2; count--) {
    const suffix = `/${segments.slice(0, count).join('/')}`;
    const files = catalog
      .modulesNamed(segments[count - 1] ?? '')
      .filter((file) => `/${moduleName(catalog.pathOf(file))}`.endsWith(suffix) && languageOf(catalog.pathOf(file)));
    // What a package exports is seldom written in its index.
    const isPackage = files.some((file) => !catalog.pathOf(file).includes(`${segments[count - 1]}.`));
    if (files.length > 0)
      return isPackage && count < segments.length ? undefined : { name, files, by: 'module', isSure: !isPackage };
  }
  return undefined;
}

/** What the name that ends at `end` means. */
function resolve(catalog: Catalog, line: string, end: number, name: string): Reference | undefined {
  const asPath = /[./]/.test(name) ? byPath(catalog, line, end, name) : undefined;
  // `db.models.sql` only looks like a file's name.
  const mayBeModule = !asPath || (asPath.files.length === 0 && /^\w+(?:\.\w+){2,}$/.test(name));
  return (mayBeModule ? byModule(catalog, name) : undefined) ?? asPath;
}

/** `known` spares a log's thousands of frames the same look-up. */
function referencesOnLine(catalog: Catalog, line: string, known: Map<string, Reference | undefined>): Reference[] {
  const references: Reference[] = [];
  for (const { 0: token, index } of line.matchAll(TOKEN)) {
    if (token.length > SEARCH_LIMITS.pathChars) continue;
    const name = FILE_NAME.exec(token)?.[1] ?? NAME.exec(token)?.[1] ?? token;
    if (!/[./:]/.test(name) && !WELL_KNOWN.test(name)) continue;
    const end = index + name.length;
    const reference = known.has(name) ? known.get(name) : resolve(catalog, line, end, name);
    // A name with spaces or brackets is longer than its token, which may end other names too.
    if (!reference || reference.name === name) known.set(name, reference);
    if (!reference) continue;
    const after = line.slice(end, end + 80);
    const number = LINE.exec(after)?.[1];
    const isFrame = (number && FRAME.test(line.slice(0, SEARCH_LIMITS.pathChars))) || NOTEBOOK_FRAME.test(after);
    references.push({ ...reference, line: number ? Number(number) : undefined, depth: isFrame ? 0 : undefined });
  }
  return references;
}

/** One for each name: first those of the prose, then the frames, innermost first. */
export function referencesIn(catalog: Catalog, text: string): Reference[] {
  const plain = bothEnds(text, SEARCH_LIMITS.referenceChars)
    .replace(/\\+/g, '/')
    .replaceAll('%20', ' ')
    .replace(JVM_FRAME, (_, folders: string, file: string) => `at (${folders.replaceAll('.', '/')}${file}:`);
  const known = new Map<string, Reference | undefined>();
  const all = [...new Set(plain.split('\n'))].flatMap((line) => referencesOnLine(catalog, line, known));
  const frames = all.filter(({ depth, files }) => depth !== undefined && files.length > 0);
  const isReversed = ({ name }: Reference): boolean => INNERMOST_LAST.test(name);
  const inward = [...frames.filter(isReversed).reverse(), ...frames.filter((frame) => !isReversed(frame))];
  const others = all.filter(({ depth, files }) => depth === undefined || files.length === 0);
  const distinct = (references: Reference[]): Reference[] => {
    const first = new Map<string, Reference>();
    for (const reference of references) if (!first.has(reference.name)) first.set(reference.name, reference);
    return [...first.values()].slice(0, SEARCH_LIMITS.references);
  };
  return [...distinct(others), ...distinct(inward).map((frame, depth) => ({ ...frame, depth }))];
}
