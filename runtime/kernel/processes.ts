import { randomUUID } from 'node:crypto';
import { serve } from '../../actors/shared/messaging.ts';
import { runHere } from '../../actors/shared/program.ts';
import { Fault } from '../../machines/contracts/fault.ts';
import { processesService, type SpawnRequest } from '../../machines/contracts/processes.ts';
import { OWNER_VARIABLE } from '../../machines/contracts/recording.ts';
import type { Send } from '../../machines/contracts/service.ts';
import { commandsMarked, killGroup, killMarked, signalProcess } from './kill-tree.ts';
import { OwnedProcess } from './owned-process.ts';
import { Watchdog } from './watchdog.ts';

interface Scope {
  owner: string;
  mark: string;
  processes: Map<string, OwnedProcess>;
  /** Process groups that may still have members. */
  groups: Set<number>;
}

/** Starts processes for actors, and sees to it that none outlives its scope, its owner or this process. */
export class ProcessTable {
  readonly receive: Send;
  readonly #mark = randomUUID();
  readonly #scopes = new Map<string, Scope>();
  readonly #watchdog: Watchdog;
  readonly #label: string;

  constructor(reaperScript: string, label: string) {
    this.#label = label;
    this.#watchdog = new Watchdog(reaperScript, this.#mark);
    this.receive = serve(processesService, {
      run: (request, { signal }) => runHere(request, signal),
      spawn: (request, { from }) => this.#spawn(request, from),
      next: async ({ id }, { signal }) => {
        const { scope, child } = this.#find(id);
        const news = await child.next(signal);
        if (news.exit) scope.processes.delete(id);
        return news;
      },
      write: ({ id, line }) => this.#find(id).child.write(line),
      read: ({ id }) => this.#find(id).child.read(),
      feed: ({ id, bytes }) => this.#find(id).child.feed(bytes),
      kill: async ({ id }) => {
        const { scope, child } = this.#find(id);
        if (child.pid !== undefined && scope.groups.has(child.pid)) await killGroup(child.pid);
        await child.ended();
      },
      strays: async ({ scope: name }) => {
        const scope = this.#scopes.get(name);
        return scope ? await commandsMarked(scope.mark, scope.groups) : [];
      },
      endScope: ({ scope }) => this.#endScope(scope),
    });
  }

  async endOwner(owner: string): Promise<void> {
    const owned = [...this.#scopes].filter(([, scope]) => scope.owner === owner);
    await Promise.all(owned.map(([name]) => this.#endScope(name)));
  }

  #spawn(request: SpawnRequest, owner: string): void {
    const scope = this.#scopes.get(request.scope) ?? this.#openScope(request.scope, owner);
    // The marks of an enclosing supervisor stay, so that it can end ours too.
    const marks = [request.env[OWNER_VARIABLE], scope.mark].filter(Boolean).join(' ');
    const child = new OwnedProcess({ ...request, env: { ...request.env, [OWNER_VARIABLE]: marks } });
    scope.processes.set(request.id, child);
    const { pid } = child;
    if (pid === undefined) return;
    scope.groups.add(pid);
    this.#guard();
    void child.exited.then(() => {
      // The number of an empty group can be given to a stranger.
      if (!signalProcess(-pid, 0) && scope.groups.delete(pid) && this.#scopes.size > 0) this.#guard();
    });
  }

  #openScope(name: string, owner: string): Scope {
    const mark = `${this.#mark}/${owner}@${this.#label}/${randomUUID()}`;
    const scope: Scope = { owner, mark, processes: new Map(), groups: new Set() };
    this.#scopes.set(name, scope);
    this.#guard();
    return scope;
  }

  async #endScope(name: string): Promise<void> {
    const scope = this.#scopes.get(name);
    if (!scope) return;
    await Promise.all([...scope.groups].map(killGroup));
    await killMarked(scope.mark);
    await Promise.all([...scope.processes.values()].map((child) => child.ended()));
    this.#scopes.delete(name);
    if (this.#scopes.size === 0) await this.#watchdog.dismiss();
    else this.#guard();
  }

  #guard(): void {
    this.#watchdog.guard([...this.#scopes.values()].flatMap((scope) => [...scope.groups]));
  }

  #find(id: string): { scope: Scope; child: OwnedProcess } {
    for (const scope of this.#scopes.values()) {
      const child = scope.processes.get(id);
      if (child) return { scope, child };
    }
    throw new Fault('BAD_MESSAGE', `There is no process ${id}.`);
  }
}
