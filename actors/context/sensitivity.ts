import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import { domainOfCode, domainOfSettings, type Domain } from '../../machines/policy/budget/domains.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isScriptFile } from '../../machines/policy/paths.ts';
import { definitionsOf } from '../../machines/policy/search/definitions.ts';
import { kindOf } from '../../machines/policy/search/file-kinds.ts';
import type { Settings } from '../shared/actor.ts';
import { git } from '../shared/git.ts';
import { fromRoot } from '../shared/paths.ts';
import type { View } from './view.ts';

const STYLE = /\.(?:css|s[ac]ss|less|styl)$/;

/** Tells which files are sensitive code. */
export class Sensitivity {
  readonly #root: string;
  /** The root may itself be `services/auth`. */
  readonly #prefix: string;
  /** By git tree and path. A tree never changes, and each survey of each run asks again. */
  readonly #past = new LRUCache<string, { domain: Domain | undefined }>({ max: LIMITS.groundedFiles });

  constructor({ root, gitTop = root }: Settings) {
    this.#root = root;
    this.#prefix = fromRoot(gitTop, root);
  }

  /** What a file was in the git tree `earlier` counts too. */
  async domainsOf(
    view: View,
    paths: string[],
    earlier: string | undefined,
    signal: AbortSignal,
  ): Promise<Map<string, Domain | undefined>> {
    const domains = new Map(
      paths.map((path, index) => [path, this.#domainOf(path, index < LIMITS.inspectedFiles ? view.text(path) : '')]),
    );
    const plain = paths
      .filter((path) => !domains.get(path) && kindOf(path) === 'source')
      .slice(0, LIMITS.inspectedFiles);
    if (earlier === undefined) return domains;
    const unknown = plain.filter((path) => {
      const known = this.#past.get(`${earlier} ${path}`);
      if (known) domains.set(path, known.domain);
      return !known;
    });
    if (unknown.length === 0) return domains;
    const lines = await git(
      this.#root,
      [
        '--literal-pathspecs',
        'grep',
        '-z',
        '-I',
        '--no-line-number',
        '--no-column',
        '--no-full-name',
        '--color=never',
        '-e',
        '',
        earlier,
        '--',
        ...unknown,
      ],
      { signal, alsoAccept: 1 },
    );
    const texts = new Map<string, string>();
    for (const [, path = '', line] of lines.matchAll(/^\w+:([^\0\n]*)\0(.*)$/gm))
      texts.set(path, `${texts.get(path) ?? ''}${line}\n`);
    for (const path of unknown) {
      const domain = texts.has(path) ? this.#domainOf(path, texts.get(path)) : undefined;
      domains.set(path, domain);
      this.#past.set(`${earlier} ${path}`, { domain });
    }
    return domains;
  }

  #domainOf(path: string, text = ''): Domain | undefined {
    const [kind, place] = [kindOf(path), posix.join(this.#prefix, path)];
    // A script that configures authentication is authentication code.
    const isProgram =
      kind === 'source' ? !STYLE.test(path) : kind === 'config' && (isScriptFile(path) || text.startsWith('#!'));
    if (isProgram)
      return domainOfCode(
        place,
        text,
        definitionsOf(path, text).map(({ name }) => name),
      );
    return kind === 'config' || kind === 'generated' ? domainOfSettings(place) : undefined;
  }
}
