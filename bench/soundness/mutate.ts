import type { Random } from '../shared/random.ts';
import { locate, type FunctionSite, type Site, type SourceFile, type Splice } from '../shared/source-file.ts';
import { spliceFile, type Change } from '../subjects/change.ts';
import type { Survey } from './survey.ts';

export const MUTATION_KINDS = [
  'function body',
  'top-level code',
  'data file',
  'deletion',
  'addition',
  'declaration',
] as const;

export interface Mutant {
  where: string;
  change: Change;
}

export interface Mutator {
  kind: (typeof MUTATION_KINDS)[number];
  name: string;
  weight: number;
  /** Undefined when this draw found nothing to mutate. `tag` is different for every mutation. */
  mutate(survey: Survey, random: Random, tag: number): Mutant | undefined;
}

export type Mutate = Mutator['mutate'];

export const THROW = "throw new Error('mutant');";

export function spliced(file: SourceFile, splices: Splice[]): Mutant {
  return { where: locate(file, splices[0]?.start ?? 0), change: spliceFile(file, splices) };
}

/** Rewrites one of the nodes that `rewrite` has an answer for, in executed functions or in top-level code. */
export function atNode(scope: 'executed' | 'top level', rewrite: (site: Site) => Splice | undefined): Mutate {
  return ({ sources, executed }, random) => {
    const owners = new Set<FunctionSite | undefined>(scope === 'executed' ? executed : [undefined]);
    const candidates = sources
      .flatMap((file) => file.sites)
      .flatMap((site) => {
        const splice = owners.has(site.owner) ? rewrite(site) : undefined;
        return splice ? [{ file: site.file, splice }] : [];
      });
    const chosen = random.pick(candidates);
    return chosen && spliced(chosen.file, [chosen.splice]);
  };
}

export function inSource(rewrite: (file: SourceFile, tag: number) => Change): Mutate {
  return ({ sources }, random, tag) => {
    const file = random.pick(sources);
    return file && { where: file.path, change: rewrite(file, tag) };
  };
}

export function append({ path, text }: { path: string; text: string }, addition: string): Change {
  return { [path]: `${text}\n${addition}\n` };
}

export function replace({ start, end }: Site['node'], text: string): Splice {
  return { start, end, text };
}
