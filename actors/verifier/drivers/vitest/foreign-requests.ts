import type { Project } from './api.ts';
import { environmentsOf, isProjectsFile } from './declared-inputs.ts';

const FRAME_OF_VITE = /[\\/]node_modules[\\/]vite[\\/]|[( ]node:|\((?:<anonymous>|index \d+)\)$/;
const FRAME_OF_VITEST = /[\\/]node_modules[\\/](?:vitest|@vitest|vite-node)[\\/]/;

/** Whether the nearest caller of `callee` outside Vite is Vitest. */
function isCalledByVitest(callee: (...args: never[]) => unknown): boolean {
  const holder = { stack: '' };
  Error.captureStackTrace(holder, callee);
  const [, ...frames] = holder.stack.split('\n');
  return FRAME_OF_VITEST.test(frames.find((frame) => !FRAME_OF_VITE.test(frame)) ?? '');
}

/**
 * A plugin, a global setup or a pool may ask Vitest's own Vite for a module, and give any test what it makes of it.
 * The result grows by the file of each such module.
 */
export function watchForeignRequests(project: Project): Set<string> {
  const files = new Set<string>();
  for (const environment of environmentsOf(project)) {
    const request = environment.transformRequest.bind(environment);
    const noting = async (url: string, ...more: unknown[]): Promise<unknown> => {
      try {
        return await request(url, ...more);
      } finally {
        const { file } = (await environment.moduleGraph.getModuleByUrl(url)) ?? {};
        if (file && isProjectsFile(file)) files.add(file);
      }
    };
    environment.transformRequest = function ask(url, ...more) {
      return (isCalledByVitest(ask) ? request : noting)(url, ...more);
    };
  }
  return files;
}
