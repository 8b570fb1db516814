import type { GroundedFile, Grounding, PackRequest, Setback } from '../../machines/contracts/context.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import type { Scope } from '../../machines/policy/budget/evidence.ts';
import { scopeOf } from '../../machines/policy/budget/scope.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isSameFailure, regressionsFirst } from '../../machines/policy/pack/failure-delta.ts';

type Known = 'grounded' | 'missing' | 'ambiguous' | 'changed' | 'uncommitted' | 'setbacks' | 'runtimeFailure';

/** What a run has learned. Its chart holds only the numbers. */
export class RunFacts {
  discovery: Omit<Grounding, 'files'> = { missing: [], ambiguous: [], repositoryFiles: 0, operations: 0 };
  uncommitted: string[] = [];
  changed: string[] = [];
  setbacks: Setback[] = [];
  runtimeFailure: string | undefined;
  /** What has become of the user's uncommitted work, as last seen. */
  overwritten: string[] = [];
  readonly notes = new Set<string>();
  /** Once grounded, a file counts for the budget until the run ends. */
  readonly #ever = new Map<string, GroundedFile>();
  readonly #latest = new Map<GroundedFile['source'], GroundedFile[]>();

  get grounded(): GroundedFile[] {
    return [...this.#ever.values()];
  }

  get allNotes(): string[] {
    return [...this.notes, ...this.overwritten];
  }

  get scope(): Scope {
    return scopeOf(this.grounded, { ...this.discovery, changed: this.changed });
  }

  get forPack(): Pick<PackRequest, Known> {
    const { changed, uncommitted, setbacks, runtimeFailure, discovery } = this;
    const grounded = [...this.#latest.values()].flat();
    return {
      grounded,
      missing: discovery.missing,
      ambiguous: discovery.ambiguous,
      changed,
      uncommitted,
      setbacks,
      runtimeFailure,
    };
  }

  ground(source: GroundedFile['source'], files: GroundedFile[]): void {
    this.#latest.set(source, files);
    for (const file of files) {
      const earlier = this.#ever.get(file.path);
      // An edit can make a file sensitive, and can delete what made it so.
      this.#ever.set(file.path, { ...(earlier ?? file), domain: earlier?.domain ?? file.domain });
    }
  }

  /** Returns whether the same checks failed as the time before. */
  judged({ verdict, failures, reasons }: VerifyResult): boolean {
    const kept = regressionsFirst(failures).slice(0, LIMITS.keptFailures);
    const isRepeated = verdict === 'FAIL' && isSameFailure(this.setbacks.at(-1)?.failures ?? [], kept);
    const setback = { failures: kept, reasons, changed: this.changed };
    this.setbacks = verdict === 'PASS' ? [] : [...this.setbacks, setback].slice(-LIMITS.keptSetbacks);
    if (verdict === 'PASS') this.runtimeFailure = undefined;
    return isRepeated;
  }
}
