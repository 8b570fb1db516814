import path from 'node:path';
import { inputKey } from '../../machines/contracts/inputs.ts';
import { RUNTIME_VARIABLES } from '../../machines/policy/environment.ts';
import type { Observed, UsedModule } from '../../machines/policy/footprint.ts';
import { isElsewhere } from '../../machines/policy/validity.ts';
import { variableKeys, widenedMachineKeys, widenedTreeKey } from '../../machines/policy/widening.ts';
import { toPosix } from '../shared/paths.ts';
import type { SealRequest } from './sealing.ts';

/** The inputs that a receipt will name, before any of them is read. */
export interface Draft {
  request: SealRequest;
  inputs: Map<string, Observed>;
  modules: UsedModule[];
  /** Those too that count by their bytes. */
  loaded: string[];
  treeKey: string | undefined;
  handedOn: string[];
}

const UNSEEN: Observed = { path: '', seen: null };

export function draftOf(request: SealRequest, root: string, ofPrograms: Map<string, Observed> | undefined): Draft {
  const { footprint, gate, env, kind } = request;
  const inputs = new Map(footprint.runner?.inputs);
  footprint.inputs.forEach((observed, key) => inputs.set(key, observed));
  for (const [key, observed] of ofPrograms ?? []) if (!inputs.has(key)) inputs.set(key, observed);
  const modules: Draft['modules'] = [];
  const isTraced = kind !== 'failure' || request.tracesFailures === true;
  const all = footprint.modules();
  for (const module of all) {
    const key = inputKey('file', module.subject);
    const countsByCode = module.scripts.length > 0 && !inputs.has(key) && isTraced;
    if (countsByCode) modules.push(module);
    if (!inputs.has(key)) inputs.set(key, { path: module.path, seen: countsByCode || module.found });
  }

  const opaque = footprint.opaque();
  const treeKey = opaque.length > 0 && !ofPrograms ? widenedTreeKey(gate, opaque) : undefined;
  const programFolders = (env.PATH ?? '').split(path.delimiter).map(toPosix);
  const written = Array.from(footprint.writes, ([file, { replaces }]) => ({
    replaces,
    file: footprint.subjectOf('file', file),
  }));
  const isOutputOfCommand = ({ file }: { file: string }): boolean => kind === 'command' && !path.isAbsolute(file);
  const more = [
    ...RUNTIME_VARIABLES.map((name) => inputKey('env', name)),
    inputKey('path', '/etc/localtime'),
    ...(opaque.length > 0 ? variableKeys(opaque) : []),
    ...(treeKey ? [treeKey, ...widenedMachineKeys(opaque, env, programFolders, root)] : []),
    ...([...inputs.keys()].some(isElsewhere) ? [inputKey('place', '.')] : []),
    // A later step may finish what this one wrote.
    ...written.filter(isOutputOfCommand).map(({ file }) => inputKey(request.isFollowed ? 'path' : 'file', file)),
  ];
  for (const key of more) if (!inputs.has(key)) inputs.set(key, UNSEEN);
  const handedOn = written
    .filter((write) => request.isFollowed && (write.replaces || isOutputOfCommand(write)))
    .map(({ file }) => inputKey('file', file));
  const loaded = all.filter(({ found }) => found).map(({ subject }) => subject);
  return { request, inputs, modules, loaded, treeKey, handedOn };
}
