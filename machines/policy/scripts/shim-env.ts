import { delimiter, posix } from 'node:path';
import { foldersUpFrom, type Project, type Scope, type Variables } from './project.ts';

/**
 * What pnpm's script in `.bin` sets before it starts `program`. Through it, tests find the packages that their project
 * does not name. A driver starts its runner without that script.
 */
export function shimEnv(program: string, scope: Scope, project: Project): Variables {
  const shim = foldersUpFrom(scope.cwd)
    .map((folder) => posix.join(folder, 'node_modules/.bin', program))
    .find((file) => project.exists(file));
  const folders = /^\s*export NODE_PATH="([^"$]+)"$/m.exec((shim && project.readText(shim)) ?? '')?.[1];
  const given = scope.env.NODE_PATH ?? project.env.NODE_PATH;
  return folders ? { NODE_PATH: given ? folders + delimiter + given : folders } : {};
}
