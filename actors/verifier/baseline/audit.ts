// On the path where nothing has changed: all that is costly is behind a dynamic import.
import path from 'node:path';
import * as z from 'zod/mini';
import { Weakening } from '../../../machines/contracts/baseline.ts';
import { Strings } from '../../../machines/contracts/bulk.ts';
import type { ProjectPlan } from '../../../machines/contracts/gate.ts';
import { inputKey } from '../../../machines/contracts/inputs.ts';
import type { VerifyRequest } from '../../../machines/contracts/verifier.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { listOf } from '../../../machines/policy/wording.ts';
import type { Settings } from '../../shared/actor.ts';
import { digest } from '../../shared/digest.ts';
import { readRecord, writeRecord } from '../../shared/records.ts';
import type { Findings } from '../findings.ts';
import type { GateLedger, GateStatus } from '../gate-ledger.ts';
import type { Rounds } from '../rounds.ts';
import type { Compared } from './compare.ts';
import type { BaselineSources } from './copy.ts';
import { cacheFile, cacheUnlessSecret } from './store.ts';

/** The latest comparison, which holds while `seen` is the same. */
const Outcome = z.object({ seen: z.string(), files: Strings, weakenings: z.array(Weakening), notes: Strings });
type Outcome = z.infer<typeof Outcome>;
const Accepted = z.object({ tree: z.string(), ids: Strings });

export function acceptedFileOf({ stateFolder, root }: Settings): string {
  return path.join(stateFolder, 'accepted', digest(root));
}

/** One reads as a sentence. Several get a line each, since their names are long and hold commas. */
function named(weakenings: Weakening[]): string {
  const texts = weakenings.slice(0, LIMITS.namedTestChanges).map(({ text }) => text);
  if (weakenings.length === 1) return ` ${texts[0]}. `;
  const rest = weakenings.length - texts.length;
  return ['', ...texts, ...(rest > 0 ? [`and ${rest} more`] : [])].join('\n- ') + '\n';
}

/** What the checks have just shown. */
export interface Proof {
  plan: ProjectPlan;
  statuses: Map<GateLedger, GateStatus>;
}

/** Holds a proof against the baseline, and doubts it if tests were weakened to get it. */
export class WeakeningAudit {
  readonly #sources: BaselineSources;
  readonly #proof: Proof;
  readonly #findings: Findings;
  readonly #acceptedFile: string;
  readonly #outcomeFile: string;

  constructor(sources: BaselineSources, proof: Proof, findings: Findings) {
    const { settings } = sources;
    this.#sources = sources;
    this.#proof = proof;
    this.#findings = findings;
    this.#acceptedFile = acceptedFileOf(settings);
    this.#outcomeFile = cacheFile(settings, 'outcome', null);
  }

  /** False if it has work to do, and the request says not to. */
  async run(request: VerifyRequest, startRounds: () => Promise<Rounds>): Promise<boolean> {
    const accepted = readRecord(this.#acceptedFile, Accepted);
    const ids = new Set(accepted?.ids);
    let outcome: Compared | undefined = await this.#remembered(ids);
    if (!outcome && request.onlyIfUnchanged) return false;
    if (!outcome) {
      const rounds = await startRounds();
      outcome = await rounds.track(this.#compare(rounds.launcher.signal));
    }
    if (!outcome) {
      // A file moved after it was proven. A new generation tells the chart so.
      await this.#sources.peers.workspace.capture();
      return true;
    }

    // A run's own baseline is no news about HEAD's, which what was accepted was held against.
    const tree = (request.baseline && accepted?.tree) || this.#sources.tree;
    const open = request.acceptTestChanges ? [] : outcome.weakenings.filter(({ id }) => !ids.has(id));
    const allowed = outcome.weakenings.filter((one) => !open.includes(one));
    // A new baseline ends the acceptance of whatever it has taken in.
    const kept = new Set([...(accepted?.tree === tree ? ids : []), ...allowed.map(({ id }) => id)]);
    if (kept.size !== ids.size || (kept.size > 0 && accepted?.tree !== tree)) {
      writeRecord(this.#acceptedFile, { tree, ids: [...kept] });
    }
    for (const note of outcome.notes) this.#findings.notes.add(note);
    const texts = allowed.map(({ text }) => text);
    if (texts.length > 0) this.#findings.notes.add(`Accepted test changes: ${listOf(texts, LIMITS.namedTestChanges)}.`);
    if (open.length > 0) {
      const subject = this.#findings.failures.length > 0 ? 'The checks' : 'The checks pass, but they';
      const message = `${subject} are weaker than at the baseline:${named(open)}Restore them; or, if this is meant, have a person run ues verify --accept-test-changes.`;
      this.#findings.doubt({ code: 'WEAKENED_TESTS', message });
    }
    return true;
  }

  /** An alarm is never repeated from memory: any new file may be where a missing test went. */
  async #remembered(accepted: Set<string>): Promise<Outcome | undefined> {
    const outcome = this.#findings.ran.size === 0 ? readRecord(this.#outcomeFile, Outcome) : undefined;
    if (!outcome?.weakenings.every(({ id }) => accepted.has(id))) return undefined;
    return outcome.seen === (await this.#digestOf(outcome.files)) ? outcome : undefined;
  }

  async #compare(signal: AbortSignal): Promise<Compared | undefined> {
    const found = await (await import('./compare.ts')).compare(this.#sources, this.#proof, signal);
    if (!found) return undefined;
    // Ids are stored, and are made of the same words as the texts.
    const compared = { ...found, weakenings: found.weakenings.map(({ id, text }) => ({ id: digest(id), text })) };
    if (!compared.files) return compared;
    const outcome = { ...compared, seen: await this.#digestOf(compared.files) };
    if (compared.weakenings.length + compared.notes.length === 0) writeRecord(this.#outcomeFile, outcome);
    else await cacheUnlessSecret(this.#sources, this.#outcomeFile, outcome);
    return compared;
  }

  async #digestOf(files: string[]): Promise<string> {
    const { peers, tree } = this.#sources;
    const { digests } = await peers.workspace.observe({ keys: files.map((file) => inputKey('file', file)) });
    const gates = [...this.#proof.statuses].map(([{ sources }, { units, tests }]) => {
      const { name, role, cwd, command } = sources.gate;
      return [
        name,
        role,
        cwd,
        command,
        units?.map((unit) => unit.files),
        tests.passed,
        tests.skipped.map(({ file, test }) => [file, test]),
      ];
    });
    return digest(JSON.stringify([tree, digests, gates]));
  }
}
