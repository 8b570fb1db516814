import { posix } from 'node:path';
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
    if (earlier === undefined || plain.length === 0) return domains;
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
        ...plain,
      ],
      { signal, alsoAccept: 1 },
    );
    const texts = new Map<string, string>();
    for (const [, path = '', line] of lines.matchAll(/^\w+:([^\0\n]*)\0(.*)$/gm))
      texts.set(path, `${texts.get(path) ?? ''}${line}\n`);
    for (const [path, text] of texts) if (domains.has(path)) domains.set(path, this.#domainOf(path, text));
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
