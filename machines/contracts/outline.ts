import * as z from 'zod/mini';

/** In `uses`: the code can get hold of a module's namespace in a way that no import statement shows. */
export const LOADS_MODULES = '?';
/** In `uses`: the code may replace a built-in that an inert declaration calls. */
export const TOUCHES_BUILT_INS = '~';
/** As an imported name: the namespace itself. As the exports that were read: all, since reads were not observed. */
export const EVERY_EXPORT = '*';
/** Ends a use that is a call, and a name that stands for the result of calling it. */
export const CALLED = '()';

/** What a piece of code can reach, less the functions inside it. Both are lists joined by spaces. */
const Mentions = z.object({
  /** Every variable that it names, its own and globals included. */
  names: z.string(),
  /** What it does with imports, as paths from their variables: `parse()`, `core.util.clone()`, `z`. */
  uses: z.string(),
});
export type Mentions = z.infer<typeof Mentions>;

export const OutlinedFunction = z.object({
  ...Mentions.shape,
  /** Its place among the functions: `2.0` is the first inside the third. Stable while the shell and its parents are. */
  id: z.string(),
  /** What a transformer leaves recognisable: its name, kind and parameters. */
  label: z.string(),
  start: z.number(),
  bodyStart: z.number(),
  end: z.number(),
  /** Digest of its parameters and body, less comments, layout, types and the bodies of the functions inside it. */
  syntax: z.string(),
  /** Digest of its exact text. */
  text: z.string(),
});
export type OutlinedFunction = z.infer<typeof OutlinedFunction>;

/** A statement that loads a module by a relative path, with no attribute or phase. */
export const Request = z.object({
  from: z.string(),
  form: z.enum(['import', 're-export', 'star']),
  /** False where a transformer may drop it. */
  isKept: z.boolean(),
});
export type Request = z.infer<typeof Request>;

/** A top-level statement, without its `export` and without the names that it imports. */
export const Statement = z.object({
  ...Mentions.shape,
  /** Digest of its share of the shell. */
  syntax: z.string(),
  /** How many of the module's outermost functions lie in it. */
  functionCount: z.number(),
  /** Only where binding these names is all that it does: it is inert. */
  declares: z.optional(z.array(z.string())),
  /** It is inert as long as built-ins such as `Map` are the language's own. */
  callsBuiltIns: z.optional(z.boolean()),
  loads: z.optional(Request),
});
export type Statement = z.infer<typeof Statement>;

/** One imported or exported name. */
export const Link = z.object({
  name: z.string(),
  /** What it is called in `from` or, without that, in this module. */
  origin: z.string(),
  from: z.optional(z.string()),
  /** TypeScript does not link an import that no value uses. */
  isElided: z.optional(z.boolean()),
});
export type Link = z.infer<typeof Link>;

/** A module's shell, piece by piece. */
export const Parts = z.object({
  /** Digest of what holds for the module as a whole: how it parses, its pragmas, what its transformer acts on. */
  frame: z.string(),
  statements: z.array(Statement),
  imports: z.array(Link),
  exports: z.array(Link),
  /** The specifiers of its `export *`. */
  stars: z.array(z.string()),
  /** The exports that cannot see their `this` when called, each with the imported names for which that must hold too. */
  blind: z.array(z.tuple([z.string(), z.array(z.string())])),
  /** Loading it only binds its names and makes its relative requests, and it has nothing that a transformer acts on. */
  isInert: z.boolean(),
});
export type Parts = z.infer<typeof Parts>;

/** A module, split into what runs when it loads and what runs when it is called. Offsets count UTF-16 units. */
export const Outline = z.object({
  shell: z.string(),
  /** Parents come before their children. */
  functions: z.array(OutlinedFunction),
  /** Where the functions and classes end that count as part of the code around them. */
  inlineEnds: z.array(z.number()),
  /** Code that calls `eval` can reach any variable. */
  evaluates: z.boolean(),
  /** In source, unless only the whole shell is safe. */
  parts: z.optional(Parts),
  /** In code that Vite emitted: each export with where its getter ends, and what its imports were resolved to. */
  vite: z.optional(z.object({ getters: z.array(z.tuple([z.string(), z.number()])), targets: z.array(z.string()) })),
});
export type Outline = z.infer<typeof Outline>;

/** One evaluation of a module, as V8 saw it. Ranges are flat pairs of start and end. */
export const Script = z.object({
  /** The file that holds the code that ran, where a transformer made that differ from the source. */
  emitted: z.optional(z.string()),
  ran: z.array(z.number()),
  /** Functions whose text was read. */
  quoted: z.array(z.number()),
});
export type Script = z.infer<typeof Script>;
