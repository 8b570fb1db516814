// Where a relative import leads under Vite's own rules. Only one candidate may exist, so their order never matters.
import { posix } from 'node:path';
import { ABSENT } from '../../contracts/inputs.ts';
import { isScriptFile } from '../paths.ts';

/** Vite's default. */
export const EXTENSIONS = ['.mjs', '.js', '.mts', '.ts', '.jsx', '.tsx', '.json'];
/** With no query, fragment or escape. */
const PLAIN_SPECIFIER = /^[\w./@-]+$/;
const NAMES_A_FOLDER = /(?:^|\/)\.{0,2}$/;

export interface Lookup {
  /** Every path whose being there could matter. */
  places: string[];
  /** `kindAt` gives the digest of a `path` input. Undefined where the answer is not sure. */
  resolve(kindAt: (place: string) => string | undefined): string | undefined;
}

function withExtensions(stem: string): string[] {
  return EXTENSIONS.map((extension) => stem + extension);
}

export function lookupOf(importer: string, specifier: string): Lookup {
  if (!PLAIN_SPECIFIER.test(specifier)) return { places: [], resolve: () => undefined };
  const named = posix.join(posix.dirname(importer), specifier).replace(/(?<=.)\/$/, '');
  const isFolder = NAMES_A_FOLDER.test(specifier);
  const isFile = !isFolder && isScriptFile(named);
  const entries = withExtensions(posix.join(named, 'index'));
  const compiledFrom = /\.m?ts$/.test(importer) ? named.replace(/\.js$/, '.ts') : named;
  const sure = isFile ? [named, compiledFrom] : [...entries, ...(isFolder ? [] : withExtensions(named))];
  const rivals = isFile ? withExtensions(named.replace(/\.\w+$/, '')) : [posix.join(named, 'package.json')];
  const places = [...new Set([named, ...withExtensions(named), ...sure, ...rivals])];
  return {
    places,
    resolve(kindAt) {
      const isPassed = (place: string): boolean => !isFile && place === named && kindAt(place) === 'folder';
      const [found = '', rival] = places.filter((place) => kindAt(place) !== ABSENT && !isPassed(place));
      // The digest of a link has a second word.
      return rival === undefined && sure.includes(found) && kindAt(found) === 'file' ? found : undefined;
    },
  };
}
