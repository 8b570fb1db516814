import type { GateRole } from '../../contracts/gate.ts';

export type Variables = Record<string, string>;

export interface Package {
  /** POSIX path from the root; `.` for the root. */
  dir: string;
  name: string | undefined;
  scripts: ReadonlyMap<string, string>;
  manifest: Record<string, unknown>;
}

/** What planning may ask about a repository. Paths are POSIX, from the root, or absolute. */
export interface Project {
  root: string;
  /** The caller's environment. */
  env: Variables;
  exists(path: string): boolean;
  /** Empty where there is no such folder. */
  list(dir: string): FolderEntry[];
  readText(path: string): string | undefined;
  /** JSON with comments, or YAML, by extension. Undefined where the file is absent or cannot be parsed. */
  readData(path: string): unknown;
  packageAt(dir: string): Package | undefined;
  /** The workspace's members, without the root, in the order declared. */
  members(): Package[];
  /** True where `sh` is bash, which expands `{a,b}`; dash does not. */
  shellExpandsBraces(): boolean;
  /** True on Windows, where cmd.exe runs a package's scripts. */
  hasCmdShell: boolean;
}

export interface FolderEntry {
  name: string;
  isFolder: boolean;
}

/** Where, and on whose behalf, a command runs. */
export interface Scope {
  cwd: string;
  /** Everything laid over the caller's environment. */
  env: Variables;
  /** The part of `env` that scripts assigned, which tells two runs of one command apart. */
  assigned: Variables;
  /** The name for the gate, should the command give exactly one. */
  label: string;
  /** What the enclosing script is for. */
  role: GateRole;
  /** The scripts being expanded, outermost first, as `scriptId` gives them. */
  callers: string[];
}

export function scriptId(owner: Package, script: string): string {
  return owner.dir === '.' ? script : `${owner.dir}: ${script}`;
}

export function asRecord(value: unknown): Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Record<string, unknown>) : {};
}

export function asStrings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

/** `dir` and each folder above it, up to the root. */
export function foldersUpFrom(dir: string): string[] {
  const parts = dir === '.' ? [] : dir.split('/');
  return [...parts.map((_, index) => parts.slice(0, parts.length - index).join('/')), '.'];
}

export function nearestPackage(project: Project, dir: string): Package | undefined {
  const found = foldersUpFrom(dir).find((folder) => project.packageAt(folder));
  return found === undefined ? undefined : project.packageAt(found);
}

export function leavesRoot(path: string): boolean {
  return /^(\.\.(\/|$)|\/|[A-Za-z]:)/.test(path);
}
