import path from 'node:path';
import type { Gate } from '../../machines/contracts/gate.ts';
import { ABSENT, inputKey, splitKey } from '../../machines/contracts/inputs.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import type { Inputs, Receipt, TestTally, Touched } from '../../machines/contracts/receipt.ts';
import type { CodeUse } from '../../machines/contracts/workspace.ts';
import type { Footprint, Observed } from '../../machines/policy/footprint.ts';
import { folderOf } from '../../machines/policy/paths.ts';
import { steadinessOf } from '../../machines/policy/steadiness.ts';
import type { Settings } from '../shared/actor.ts';
import { toPosix } from '../shared/paths.ts';
import { environmentDigest } from './evidence.ts';
import { globMoves } from './glob-moves.ts';
import type { Workspace } from './peers.ts';
import { draftOf, type Draft } from './seal-draft.ts';
import { attributeTouches } from './touches.ts';
import { tracedInputs } from './traced-programs.ts';
import type { Writes } from './writes.ts';

export type Places = Pick<Settings, 'root' | 'gitTop'>;

export interface SealRequest {
  gate: Gate;
  env: Environment;
  footprint: Footprint;
  startedAtMs: number;
  tests: TestTally;
  /** A failure's inputs are kept by their bytes, to be quick. A command's outputs must stay as it left them. */
  kind: 'failure' | 'test' | 'command';
  isFollowed?: boolean;
  /** A supervised run shows its agent the functions that a failing test ran, which is worth the parsing. */
  tracesFailures?: boolean;
  touchedLastTime: Touched;
}

export interface Sealed {
  receipt: Receipt;
  /** What it left for later steps. If that changes, it must run again before they do. */
  outputs: Inputs;
  /** Inputs that someone else changed under the run. With any, the result is discarded. */
  moved: string[];
  /** The project's own files that the run read and then changed. With any, a pass is discarded. */
  overwritten: string[];
  /** Why the receipt holds for this verification alone, if so. */
  fleetingBecause: string | undefined;
  /** When the last of its inputs changed. */
  newestChangeMs: number;
  touched: Touched;
}

/** Most tests use most modules in just the same way, so each way is traced once. */
async function traceAll(
  workspace: Workspace,
  modules: Draft['modules'],
): Promise<Map<object, CodeUse | null | undefined>> {
  const ways = modules.map(({ subject, scripts }) => JSON.stringify([subject, scripts]));
  const distinct = new Map(modules.map(({ subject, scripts }, index) => [ways[index], { path: subject, scripts }]));
  const traces = distinct.size > 0 ? await workspace.traceCode([...distinct.values()]) : [];
  const byWay = new Map([...distinct.keys()].map((way, index) => [way, traces[index]]));
  return new Map(modules.map((module, index) => [module, byWay.get(ways[index])]));
}

/** What the traced programs of a pass read, if none of it has moved since the run began. Anything else widens. */
async function steadyTracedInputs(
  workspace: Workspace,
  top: string,
  { footprint, kind, startedAtMs }: SealRequest,
  placedAtMs: (file: string) => number,
): Promise<Map<string, Observed> | undefined> {
  const inputs = kind === 'failure' ? undefined : tracedInputs(footprint, top);
  if (!inputs) return undefined;
  const { digests, changedAtMs } = await workspace.observe({ keys: [...inputs.keys()] });
  const isSteady = [...inputs].every(([key, { path: file, seen }], index) => {
    const now = { digest: digests[index] ?? '', changedAtMs: Math.max(changedAtMs[index] ?? 0, placedAtMs(file)) };
    const input = { key, seen, ...now, startedAtMs, beforeOwnWrite: undefined, isWrittenByChecks: () => false };
    return steadinessOf(input) === 'steady';
  });
  return isSteady ? inputs : undefined;
}

/** Turns footprints into receipts, from a snapshot taken after all of their runs have ended. */
export async function sealAll(
  workspace: Workspace,
  { root, gitTop }: Places,
  writes: Writes,
  requests: SealRequest[],
): Promise<Sealed[]> {
  await workspace.capture();
  const folderMoves = (): ((file: string) => number) => writes.folders.look((folder) => writes.isTarget(folder));
  const drafts: Draft[] = [];
  for (const request of requests) {
    const ofPrograms = await steadyTracedInputs(workspace, toPosix(gitTop ?? root), request, folderMoves());
    drafts.push(draftOf(request, toPosix(root), ofPrograms));
  }
  const wanted = new Set(drafts.flatMap(({ handedOn }) => handedOn));
  for (const { inputs } of drafts) for (const key of inputs.keys()) wanted.add(key);
  const keys = [...wanted].filter((key) => !key.startsWith('env:'));
  const modules = drafts.flatMap((draft) => draft.modules);
  // Code is traced first: if a module is edited between the two calls, its time then gives the edit away.
  const traceOf = await traceAll(workspace, modules);
  const { digests, changedAtMs } = await workspace.observe({ keys });
  const readings = new Map(
    keys.map((key, index) => [key, { digest: digests[index] ?? '', changedAtMs: changedAtMs[index] ?? 0 }]),
  );
  const placedAtMs = folderMoves();
  const movesOf = globMoves({ workspace, root, placedAtMs, isWrittenByChecks: (file) => writes.isTarget(file) });
  const variables = new Map(requests.map(({ env }) => [env, new Map<string, string>()]));

  function variableOf(env: Environment, key: string): string {
    const known = variables.get(env);
    const digest = known?.get(key) ?? environmentDigest(env, splitKey(key)[1], root);
    known?.set(key, digest);
    return digest;
  }

  async function seal({ request, inputs, modules: own, loaded, treeKey, handedOn }: Draft): Promise<Sealed> {
    const { footprint, env, startedAtMs } = request;
    const widenedBy = treeKey ? footprint.opaque().map(({ cause }) => cause) : [];
    const receipt: Receipt = { inputs: {}, sets: [], code: {}, tests: request.tests, widenedBy };
    const moved: string[] = [];
    const rewritten: string[] = [];
    let newestChangeMs = 0;
    inputs.forEach(({ path: file, seen }, key) => {
      const now = readings.get(key);
      if (!now) return void (receipt.inputs[key] = variableOf(env, key));
      const { digest } = now;
      const atMs = Math.max(now.changedAtMs, file === '' ? 0 : placedAtMs(file));
      const beforeOwnWrite = (footprint.writes.get(file) ?? footprint.runner?.writes.get(file))?.before;
      const isWrittenByChecks = (): boolean =>
        writes.has(file) || (key.startsWith('stem:') && writes.has(folderOf(file)));
      const steadiness =
        file === ''
          ? 'steady'
          : steadinessOf({ key, seen, digest, changedAtMs: atMs, startedAtMs, beforeOwnWrite, isWrittenByChecks });
      if (steadiness === 'steady') receipt.inputs[key] = digest;
      else (steadiness === 'moved' ? moved : rewritten).push(key);
      if (file !== '' && beforeOwnWrite === undefined) newestChangeMs = Math.max(newestChangeMs, atMs);
    });

    for (const module of own) {
      const key = inputKey('file', module.subject);
      const [trace, bytes] = [traceOf.get(module), receipt.inputs[key]];
      if (!trace || bytes === undefined) continue;
      receipt.code[module.subject] = [bytes, trace.functions, trace.digest, trace.reads];
      delete receipt.inputs[key];
    }
    if (!footprint.hasForeignImporter) receipt.otherModules = loaded.filter((module) => !(module in receipt.code));
    const loadOrder = request.kind === 'test' ? footprint.loadOrder() : undefined;
    if (loadOrder) {
      const places = new Map(Object.keys(receipt.code).map((module, index) => [module, index]));
      receipt.loadOrder = loadOrder.flatMap((module) => places.get(module) ?? []);
    }

    // Under a run that depends on the whole workspace, a new file is a touch.
    const globs = treeKey ? [] : [...inputs].filter(([key]) => key.startsWith('glob:'));
    const arrivals = await Promise.all(
      globs.map(([key, { seen }]) => movesOf({ key, seen, digest: readings.get(key)?.digest ?? '', startedAtMs })),
    );
    const { edited, guessed, touched } = await attributeTouches(request, treeKey, { workspace, root, writes });

    const hadContent = (key: string): boolean =>
      key.startsWith('file:') && footprint.writes.get(inputs.get(key)?.path ?? '')?.before !== ABSENT;
    const replaced = rewritten
      .filter(hadContent)
      .map((key) => splitKey(key)[1])
      .filter((file) => !path.isAbsolute(file));
    const ignored = replaced.length > 0 ? await workspace.ignored(replaced) : [];
    const [service] = footprint.services();
    const [changed] = rewritten;
    return {
      receipt,
      outputs: Object.fromEntries(handedOn.map((key) => [key, readings.get(key)?.digest ?? ''])),
      moved: [...new Set([...moved.map((key) => splitKey(key)[1]), ...arrivals.flat(), ...edited])],
      overwritten: replaced.filter((file) => !ignored.includes(file)),
      fleetingBecause: service
        ? `it uses a service that it did not start (${service})`
        : changed
          ? `it changes ${splitKey(changed)[1]}, which it also reads`
          : guessed &&
            `${guessed} changes under each of its runs; if it writes that, list it in its gate's outputs in ues.config.json`,
      newestChangeMs,
      touched,
    };
  }

  return Promise.all(drafts.map(seal));
}
