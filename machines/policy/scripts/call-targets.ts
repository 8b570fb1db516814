import { posix } from 'node:path';
import { globToRegExp } from './globs.ts';
import { expressionIn, SERVICE, type ScriptCall } from './manager-call.ts';
import { asRecord, leavesRoot, nearestPackage, type Package, type Project } from './project.ts';

const DEPENDENCY_KEYS = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];

/** The packages that a call runs in, dependencies first. Undefined where that is not understood. */
export function packagesOfCall(call: ScriptCall, cwd: string, project: Project): Package[] | undefined {
  const dir = posix.join(cwd, call.dir ?? '.').replace(/\/$/, '');
  if (leavesRoot(dir) || posix.isAbsolute(call.dir ?? '')) return undefined;
  const owner = nearestPackage(project, dir);
  if (!call.filters) return owner && !startsService(call, owner) ? [owner] : undefined;

  const members = project.members();
  const isNestedWorkspace = owner?.dir !== '.' && !members.some((member) => member === owner);
  if (isNestedWorkspace || call.filters.some((filter) => /[[\]{}^]/.test(filter))) return undefined;
  const wanted = call.filters.filter((filter) => filter[0] !== '!');
  const unwanted = call.filters.filter((filter) => filter[0] === '!').map((filter) => filter.slice(1));
  const all = call.includesRoot && owner?.dir === '.' ? [...members, owner] : members;
  const select = (filters: string[]): Package[] => filters.flatMap((filter) => matching(filter, dir, all));
  const included = wanted.length > 0 ? select(wanted) : all;
  const excluded = select(unwanted);
  return inDependencyOrder(all).filter((member) => included.includes(member) && !excluded.includes(member));
}

function startsService(call: ScriptCall, owner: Package): boolean {
  const scripts = call.scripts.some(expressionIn) ? scriptsOfCall(call, owner) : [];
  return scripts.length > 1 && scripts.some((script) => SERVICE.test(script));
}

/** By name, by unscoped name or by folder. `a...` adds what `a` needs, and `...a` what needs it. */
function matching(filter: string, cwd: string, members: Package[]): Package[] {
  const selector = filter.replace(/^\.\.\.(?!\/)|\.\.\.$/g, '');
  const byName = globToRegExp(selector.replace(/\*+/g, '**'));
  const folder = posix.join(cwd, selector).replace(/\/$/, '');
  const byFolder = globToRegExp(folder);
  const tests = [
    ({ name }: Package): boolean => byName.test(name ?? ''),
    ({ dir }: Package): boolean => byFolder.test(dir) || posix.dirname(dir) === folder,
    ({ name }: Package): boolean => byName.test(name?.replace(/^@[^/]+\//, '') ?? ''),
  ];
  const named = tests.map((test) => members.filter(test)).find((found) => found.length > 0) ?? [];
  const needed = filter.endsWith('...') ? named.flatMap((member) => dependenciesOf(member, members)) : [];
  const needsNamed = (member: Package): boolean => dependenciesOf(member, members).some((one) => named.includes(one));
  return [...named, ...needed, ...(filter.startsWith('...') ? members.filter(needsNamed) : [])];
}

/** The members that `member` needs, directly or not. */
export function dependenciesOf(member: Package, members: Package[]): Package[] {
  const byName = new Map(members.map((one) => [one.name, one]));
  const reached = new Set([member]);
  for (const { manifest } of reached) {
    for (const name of DEPENDENCY_KEYS.flatMap((key) => Object.keys(asRecord(manifest[key])))) {
      const dependency = byName.get(name);
      if (dependency) reached.add(dependency);
    }
  }
  return [...reached].slice(1);
}

export function inDependencyOrder(members: Package[]): Package[] {
  // A package reaches strictly more members than any dependency of it does, unless the two are in a cycle.
  const reach = new Map(members.map((member) => [member, dependenciesOf(member, members).length]));
  return members.toSorted((a, b) => (reach.get(a) ?? 0) - (reach.get(b) ?? 0));
}

/** pnpm matches names by `/expression/`. npm-run-all matches them as paths, with `:` for `/`. */
export function scriptsOfCall(call: ScriptCall, owner: Package): string[] {
  const names = [...owner.scripts.keys()];
  return call.scripts.flatMap((pattern) => {
    const expression = expressionIn(pattern);
    const selected = names.filter((name) => expression?.test(name));
    if (selected.length > 0) return selected;
    if (call.manager !== 'npm-run-all' || !pattern.includes('*')) return [pattern];
    const matcher = globToRegExp(pattern.replaceAll(':', '/'));
    return names.filter((name) => matcher.test(name.replaceAll(':', '/')));
  });
}
