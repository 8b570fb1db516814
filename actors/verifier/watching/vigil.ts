import path from 'node:path';
import type { Currency, Watched } from '../../../machines/contracts/watch.ts';
import { currencyOf, type Movement } from '../../../machines/policy/echoes.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import type { Settings } from '../../shared/actor.ts';
import { fromRoot } from '../../shared/paths.ts';
import type { Workspace } from '../peers.ts';
import { Basis } from './basis.ts';
import { Edits } from './edits.ts';

/** What the verifier remembers for a watch, from one of its verifications to the next. */
export class Vigil {
  readonly edits = new Edits();
  /** Of the latest verification. */
  basis: Basis | undefined;
  readonly #settings: Settings;
  readonly #workspace: Workspace;
  #knownOutputs = new Set<string>();
  #movedLastTime = new Set<string>();

  constructor(settings: Settings, workspace: Workspace) {
    this.#settings = settings;
    this.#workspace = workspace;
  }

  begin({ acceptsEchoes }: Watched): Basis {
    const weigh = (movements: Movement[]): { currency: Currency; outputs: string[] } => {
      const evidence = { knownOutputs: this.#knownOutputs, movedLastTime: this.#movedLastTime, acceptsEchoes };
      const weighed = currencyOf(movements, evidence);
      this.#movedLastTime = new Set(movements.map((movement) => movement.path));
      this.#knownOutputs = new Set([...this.#knownOutputs, ...weighed.outputs].slice(-LIMITS.attributedPaths));
      return weighed;
    };
    const expectsTree = this.basis?.hasTree ?? false;
    return (this.basis = new Basis({
      settings: this.#settings,
      workspace: this.#workspace,
      edits: this.edits,
      expectsTree,
      weigh,
    }));
  }

  /** What changes while no check runs is a person's work, whatever it was taken for. */
  async rescan(hinted: string[]): Promise<string[] | undefined> {
    const { root } = this.#settings;
    const changed = await this.basis?.changes(hinted.map((file) => fromRoot(root, file)));
    for (const file of changed ?? []) this.#knownOutputs.delete(file);
    this.edits.madeByHand((changed ?? []).map((file) => path.resolve(root, file)));
    return changed;
  }
}
