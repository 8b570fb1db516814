import { realpathSync } from 'node:fs';
import path from 'node:path';
import { inputKey, splitKey } from '../../../machines/contracts/inputs.ts';
import type { Environment } from '../../../machines/contracts/processes.ts';
import type { Inputs, Receipt } from '../../../machines/contracts/receipt.ts';
import type { Parcel } from '../../../machines/contracts/team.ts';
import { scriptAssignments, variablesMeantBy } from '../../../machines/policy/environment.ts';
import { isSecretName } from '../../../machines/policy/redaction/names.ts';
import type { Finder } from '../../../machines/policy/redaction/redact.ts';
import { secretsInFile } from '../../../machines/policy/redaction/values.ts';
import { TEAM } from '../../../machines/policy/team/limits.ts';
import { leaving, type Place } from '../../../machines/policy/team/relocation.ts';
import * as travel from '../../../machines/policy/team/travel.ts';
import { readSavedText } from '../../shared/dotenv-files.ts';
import { knownSecrets } from '../../shared/known-secrets.ts';
import { fromRoot, statOf, toPosix } from '../../shared/paths.ts';
import type { LedgerSources } from '../gate-ledger.ts';

const TIME_ZONE_FILE = inputKey('path', '/etc/localtime');

export function placeOf(root: string, { HOME }: Environment): Place {
  return { root: toPosix(root), home: HOME ? toPosix(path.resolve(HOME)) : undefined };
}

/**
 * Decides which of a gate's receipts may leave this machine, and words them for another. Whoever can validate a receipt
 * can test guesses against it, so one that depends on a secret is kept from teammates too.
 */
export class Customs {
  readonly findSecrets: Finder;
  readonly #sources: LedgerSources;
  readonly #callersEnv: Environment;
  readonly #objections = new Map<string, string | undefined>();

  constructor(sources: LedgerSources, callersEnv: Environment) {
    this.#sources = sources;
    this.#callersEnv = callersEnv;
    this.findSecrets = knownSecrets(sources.root, callersEnv)();
  }

  /** Its identity is a digest of its command, with the variables expanded. */
  get isGateSecret(): boolean {
    const { command, env } = this.#sources.gate;
    return this.findSecrets([command, ...scriptAssignments(env).flat()].join('\n')).length > 0;
  }

  holdsSecret(variable: string): boolean {
    const { env } = this.#sources;
    return variablesMeantBy(env, variable).some(
      (name) =>
        (isSecretName(name) && Boolean(env[name] && this.#callersEnv[name])) ||
        this.findSecrets(env[name] ?? '').length > 0,
    );
  }

  inputsOf({ inputs, sets }: Receipt): Inputs {
    return Object.assign({}, ...sets.map((id) => this.#sources.store.set(id)), inputs) as Inputs;
  }

  /** Why a receipt must stay here, if it must. */
  async objectionTo(receipt: Receipt): Promise<string | undefined> {
    const inputs = this.inputsOf(receipt);
    if (Object.keys(inputs).some((key) => key.startsWith('tree:')))
      return `it depends on the whole workspace and on the machine (${receipt.widenedBy.join('; ')})`;
    for (const module of Object.keys(receipt.code)) inputs[inputKey('file', module)] = 'present';
    for (const [key, digest] of Object.entries(inputs)) {
      const input = `${digest} ${key}`;
      if (!this.#objections.has(input)) this.#objections.set(input, await this.#objectionToInput(key, digest));
      const objection = this.#objections.get(input);
      if (objection) return objection;
    }
    return undefined;
  }

  /** Only for a receipt that is valid now. */
  async parcelOf(unit: string, receipt: Receipt): Promise<Parcel> {
    const withheld = await this.objectionTo(receipt);
    if (withheld) return { unit, withheld };
    const { root, env, store, workspace } = this.#sources;
    const recorded = this.inputsOf(receipt);
    const programs: string[] = [];
    for (const key of Object.keys(recorded)) {
      const program = this.#programOf(key);
      if (program === undefined) continue;
      delete recorded[key];
      // The gate's identity names its Node, wherever that is installed.
      if (!this.#isGatesNode(program)) programs.push(inputKey('file', program), inputKey('stat', program));
    }
    // No other machine has a program's time and inode, but it may have its bytes.
    const { digests } = programs.length > 0 ? await workspace.observe({ keys: programs }) : { digests: [] };
    for (const [index, key] of programs.entries()) recorded[key] = digests[index] ?? '';
    if (env.TZ && !env.TZ.includes('localtime')) delete recorded[TIME_ZONE_FILE];
    const { inputs, ...surroundings } = leaving(recorded, Object.keys(receipt.code), placeOf(root, env));
    return { unit, receipt: store.compact({ ...receipt, inputs, sets: [], isShared: undefined }), ...surroundings };
  }

  #programOf(key: string): string | undefined {
    const [kind, subject] = splitKey(key);
    return kind === 'stamp' && path.isAbsolute(subject) ? subject : undefined;
  }

  #isGatesNode(program: string): boolean {
    return statOf(program) !== undefined && realpathSync(program) === this.#sources.node.file;
  }

  async #objectionToInput(key: string, digest: string): Promise<string | undefined> {
    const { root, workspace } = this.#sources;
    const [kind, subject] = splitKey(key);
    if (kind === 'env') {
      const what = subject.endsWith('*') ? 'the whole environment' : subject;
      return this.holdsSecret(subject) ? `it reads ${what}, which holds a secret` : undefined;
    }
    if (this.#programOf(key) && statOf(subject)?.isDirectory()) return `it depends on the programs in ${subject}`;
    const file = travel.fileToldBy(key, digest);
    if (file === undefined) return undefined;
    const place = path.resolve(root, file);
    const stats = statOf(place);
    const byName =
      travel.whyFileStays(file) ??
      (stats && travel.whyFileStays(fromRoot(root, realpathSync(place)).replace(/^.*node_modules\//, '')));
    if (byName || !travel.mayBeSettings(file) || !stats?.isFile() || stats.size > TEAM.settingsBytes) return byName;
    if (secretsInFile(file, readSavedText(place)).length === 0) return undefined;
    const isPrivate = /^(?:\.\.)?\//.test(file) || (await workspace.ignored([file])).length > 0;
    return isPrivate ? `it reads ${file}, which is not in the repository and may hold secrets` : undefined;
  }
}
