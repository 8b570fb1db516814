import * as z from 'zod/mini';
import { Strings } from './bulk.ts';

/** The date of ignored files in a copy. They may have been built from the edited sources, so make must find them old. */
export const COPIED_AT = new Date('2000-01-01');

/** A test as its file declares it. */
export const DeclaredTest = z.object({
  /** The titles of its suites, then its own. Empty for a file that is one test as a whole. */
  titles: Strings,
  /** A digest that ignores layout, comments and quotes. */
  body: z.string(),
  /** The same, of its assertions alone. */
  expectations: z.string(),
  /** `unfocused`: another test of the file has `.only`. */
  mode: z.enum(['runs', 'skipped', 'todo', 'inverted', 'returns', 'unfocused']),
  /** A digest of each condition that decides whether it runs. */
  guards: Strings,
  assertions: z.number(),
  /** Imported test helpers that it calls, which may assert for it. */
  helpers: Strings,
  isEmpty: z.boolean(),
  /** One declaration that makes a test for each row of a table. */
  isTable: z.boolean(),
  /** The project's names that it uses. A method's starts with a dot. */
  subjects: Strings,
  words: Strings,
});
export type DeclaredTest = z.infer<typeof DeclaredTest>;

/** What the audit needs to know of one version of a file. */
export const FileFacts = z.object({
  /** Null where the file could not be parsed. */
  tests: z.nullable(z.array(DeclaredTest)),
  hasFocus: z.boolean(),
  /** For each function of a test or helper file, whether it asserts. */
  functions: z.array(z.tuple([z.string(), z.boolean()])),
  /** Spelled as `subjects` are. */
  defines: Strings,
  /** The modules that it names by a relative path, as `moduleOf` spells them. */
  mentions: Strings,
  suppressions: Strings,
});
export type FileFacts = z.infer<typeof FileFacts>;

/** Null on the side where there is no such file. */
export const FileVersions = z.object({ path: z.string(), before: z.nullable(FileFacts), after: z.nullable(FileFacts) });
export type FileVersions = z.infer<typeof FileVersions>;

/** How the work tree differs from a baseline. Paths are POSIX, from the root. */
export const Changes = z.object({ baselineFiles: Strings, added: Strings, modified: Strings, deleted: Strings });
export type Changes = z.infer<typeof Changes>;

/** A gate, as far as it is compared with those of another tree. */
export const Check = z.object({
  name: z.string(),
  role: z.string(),
  cwd: z.string(),
  command: z.string(),
  /** The test files that its runner lists; null for a command that runs whole. */
  files: z.nullable(Strings),
});
export type Check = z.infer<typeof Check>;

/** `id` stays the same for as long as the change does, whatever else is edited. */
export const Weakening = z.object({ id: z.string(), text: z.string() });
export type Weakening = z.infer<typeof Weakening>;

/** How one unit did on the baseline. Messages are worded as if it had run in the work tree. */
export const Measurement = z.object({
  findings: z.array(z.object({ test: z.string(), file: z.optional(z.string()), message: z.string() })),
  skipped: z.array(z.object({ file: z.string(), test: z.string() })),
});
export type Measurement = z.infer<typeof Measurement>;
