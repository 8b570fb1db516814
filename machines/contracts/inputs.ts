import * as z from 'zod/mini';

/**
 * An input is named `kind:subject`. Paths are POSIX; relative ones start at the root.
 *
 * - `file`: its bytes
 * - `path`: whether it is absent, a file, a folder or a link, and to where
 * - `stat`: that, with its size and mode
 * - `dir`: its entries
 * - `stem`: the entries beside it that an import of it could resolve to
 * - `manifest`: the fields of a package.json that Node resolves by
 * - `dotenv`: its bytes, if Vite would pass any of its variables to a test
 * - `stamp`: its size and time, for programs and folders of programs
 * - `glob`, `tree`: a `GlobQuery` or `TreeQuery`, as JSON
 * - `env`: a variable; ending in `?`, whether it is set; ending in `*`, all that start so
 * - `place`: the folder that holds the root, for a run that reached outside it
 * - `summary`: whether all of a list of inputs, which the workspace keeps, are as listed
 */
export type InputKind =
  | 'file'
  | 'path'
  | 'stat'
  | 'dir'
  | 'stem'
  | 'manifest'
  | 'dotenv'
  | 'stamp'
  | 'glob'
  | 'tree'
  | 'env'
  | 'place'
  | 'summary';

export const ABSENT = 'absent';

export function inputKey(kind: InputKind, subject: string): string {
  return `${kind}:${subject}`;
}

export function splitKey(key: string): [kind: InputKind, subject: string] {
  const colon = key.indexOf(':');
  return [key.slice(0, colon) as InputKind, key.slice(colon + 1)];
}

/** The names of the files that match. */
export const GlobQuery = z.object({
  cwd: z.string(),
  include: z.array(z.string()),
  exclude: z.array(z.string()),
  dot: z.boolean(),
  /** Also match folders. */
  folders: z.optional(z.boolean()),
  /** Only files that hold this text. */
  containing: z.optional(z.string()),
});
export type GlobQuery = z.infer<typeof GlobQuery>;

/** The content of the whole workspace, ignored files and installed packages included. Globs start at the root. */
export const TreeQuery = z.object({
  /** Narrows the project's own files. Installed packages always count. */
  include: z.optional(z.array(z.string())),
  exclude: z.optional(z.array(z.string())),
});
export type TreeQuery = z.infer<typeof TreeQuery>;

export function globKey({ cwd, include, exclude, dot, folders, containing }: GlobQuery): string {
  return inputKey('glob', JSON.stringify({ cwd, include, exclude, dot, folders, containing }));
}

export function treeKey({ include, exclude }: TreeQuery): string {
  return inputKey('tree', JSON.stringify({ include, exclude }));
}
