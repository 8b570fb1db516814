import { requireThrough, type ProjectConfig, type Test } from './api.ts';

interface SnapshotApi {
  buildSnapshotResolver(config: ProjectConfig): Promise<unknown>;
  cleanup(files: unknown, update: 'none', resolver: unknown, ignored: string[]): { filesRemovedList: string[] };
}

/** Snapshot files without a test file. They fail Jest's run, even when no test has a reason to run again. */
export async function orphanedSnapshots(jestManifest: string, { config, hasteFS }: Test['context']): Promise<string[]> {
  if (!hasteFS.getAllFiles().some((file) => file.endsWith('.snap'))) return [];
  const api = requireThrough(jestManifest, '@jest/core', 'jest-snapshot') as SnapshotApi;
  const resolver = await api.buildSnapshotResolver(config);
  return api.cleanup(hasteFS, 'none', resolver, config.testPathIgnorePatterns).filesRemovedList;
}
