import type { GroundedFile } from '../../contracts/context.ts';
import type { Scope } from './evidence.ts';

/** Packages count as one each; folders count only within a package. */
function countSubsystems(files: GroundedFile[]): number {
  const folders = new Map<string, Set<string>>();
  for (const { subsystem } of files) {
    if (subsystem)
      folders.set(subsystem.package, (folders.get(subsystem.package) ?? new Set<string>()).add(subsystem.folder));
  }
  return Math.max(folders.size, ...[...folders.values()].map(({ size }) => size));
}

export function scopeOf(files: GroundedFile[], facts: { changed: string[]; repositoryFiles: number }): Scope {
  const changed = new Set(facts.changed);
  return {
    files: files.length,
    changedCode: files.filter(({ path, isCode }) => isCode && changed.has(path)).length,
    changedFiles: changed.size,
    subsystems: countSubsystems(files),
    domains: [...new Set(files.flatMap(({ domain }) => domain ?? []))].sort(),
    isInterface: files.some(({ isInterface }) => isInterface),
    repositoryFiles: facts.repositoryFiles,
  };
}
