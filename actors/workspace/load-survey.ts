import { inputKey } from '../../machines/contracts/inputs.ts';
import type { Claim } from '../../machines/contracts/workspace.ts';
import { specifiersOf, type LoadSurvey } from '../../machines/policy/reach/load-reach.ts';
import { lookupOf } from '../../machines/policy/reach/plain-resolution.ts';
import type { Reading } from './readings.ts';

type Module = ReturnType<LoadSurvey['moduleAt']>;

export interface SurveySources {
  observe(keys: string[]): Promise<Reading[]>;
  modulesAt(paths: string[]): Promise<Module[]>;
}

interface Wanted {
  importer: string;
  specifier: string;
  /** Whether the module itself is of interest, and not only where it lies. */
  isFollowed: boolean;
}

const idOf = (importer: string, specifier: string): string => `${importer}\0${specifier}`;

/** Follows the imports that came or went, on through inert modules. `keys` are all the inputs that it has looked at. */
export async function surveyLoads(claims: Claim[], sources: SurveySources): Promise<LoadSurvey & { keys: string[] }> {
  const targets = new Map<string, string | undefined>();
  const modules = new Map<string, Module>();
  const seen = new Map<string, string | undefined>();
  let wanted = claims.flatMap(({ terms }) =>
    terms.flatMap(({ path: importer, proviso }) =>
      proviso.loads.flatMap(({ from, after }) =>
        [from, ...after].map((specifier, at): Wanted => ({ importer, specifier, isFollowed: at === 0 })),
      ),
    ),
  );
  while (wanted.length > 0) {
    const distinct = new Map(wanted.map((one) => [idOf(one.importer, one.specifier), one]));
    const lookups = Array.from(distinct, ([id, { importer, specifier }]) => ({ id, ...lookupOf(importer, specifier) }));
    const keys = lookups.flatMap(({ places }) => places.map((place) => inputKey('path', place)));
    for (const [index, { digest }] of (await sources.observe(keys)).entries()) seen.set(keys[index] ?? '', digest);
    for (const lookup of lookups)
      targets.set(
        lookup.id,
        lookup.resolve((place) => seen.get(inputKey('path', place))),
      );

    const found = wanted.flatMap((one) => (one.isFollowed && targets.get(idOf(one.importer, one.specifier))) || []);
    const paths = [...new Set(found)].filter((path) => !modules.has(path));
    wanted = (await sources.modulesAt(paths)).flatMap((module, index) => {
      const importer = paths[index] ?? '';
      modules.set(importer, module);
      const specifiers = module?.parts?.isInert ? specifiersOf(module.parts) : [];
      return specifiers.map((specifier) => ({ importer, specifier, isFollowed: true }));
    });
  }
  return {
    targetOf: (importer, specifier) => targets.get(idOf(importer, specifier)),
    moduleAt: (path) => modules.get(path),
    keys: [...seen.keys(), ...Array.from(modules.keys(), (path) => inputKey('file', path))],
  };
}
