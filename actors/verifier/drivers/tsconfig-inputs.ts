import { existsSync } from 'node:fs';
import path from 'node:path';
import { createPathsMatcher, parseTsconfig, type TsConfigResult } from 'get-tsconfig';
import type { RecordedEvent } from '../../../machines/contracts/recording.ts';

/** How get-tsconfig names a file that it has read, in the cache that it is lent. */
const READ_ENTRY = /^readFileSync:(.*):utf8$/;

interface Found {
  events: RecordedEvent[];
  configs: TsConfigResult[];
}

function pathsIn({ configs }: Found, specifier: string): string[] {
  return configs.flatMap((config) => createPathsMatcher(config)?.(specifier) ?? []);
}

/** The tsconfig files that a native transformer or resolver reads for the modules of a folder. */
export class TsconfigInputs {
  readonly #byFolder = new Map<string, Found>();
  readonly #byFile = new Map<string, Found>();

  eventsFor(folder: string): RecordedEvent[] {
    return this.#find(folder).events;
  }

  /** Where `compilerOptions.paths` and `baseUrl` send a specifier. */
  pathsFor(folder: string, specifier: string): string[] {
    return pathsIn(this.#find(folder), specifier);
  }

  /** Both of these, for a resolver that is told which tsconfig to use. */
  of(file: string): { events: RecordedEvent[]; pathsFor(specifier: string): string[] } {
    const found = this.#byFile.get(file) ?? { events: [], configs: [] };
    if (!this.#byFile.has(file)) this.#add(file, found);
    this.#byFile.set(file, found);
    return { events: found.events, pathsFor: (specifier) => pathsIn(found, specifier) };
  }

  /** Every folder above counts: a resolver passes over a tsconfig that does not include the file. */
  #find(folder: string): Found {
    let found = this.#byFolder.get(folder);
    if (found) return found;
    const above = path.dirname(folder) === folder ? undefined : this.#find(path.dirname(folder));
    found = { events: [...(above?.events ?? [])], configs: [...(above?.configs ?? [])] };
    this.#add(path.join(folder, 'tsconfig.json'), found);
    this.#byFolder.set(folder, found);
    return found;
  }

  #add(file: string, found: Found): void {
    if (!existsSync(file)) return void found.events.push(['probe', file, false]);
    if (found.configs.some((known) => known.path === file)) return;
    const cache = new Map<string, string>();
    found.events.push(['read', file, true]);
    try {
      const config = parseTsconfig(file, cache);
      found.configs.push({ path: file, config });
      for (const reference of config.references ?? []) {
        const target = path.resolve(path.dirname(file), reference.path);
        this.#add(target.endsWith('.json') ? target : path.join(target, 'tsconfig.json'), found);
      }
    } catch {
      found.events.push(['opaque', `${path.basename(file)} could not be followed`, null]);
    }
    for (const [, read] of [...cache.keys()].map((key) => READ_ENTRY.exec(key) ?? [])) {
      if (read) found.events.push(['read', read, true]);
    }
  }
}
