import { posix } from 'node:path';
import type { Project } from './project.ts';

export interface MakeRule {
  prerequisites: string[];
  /** Shell text. A line whose failure make ignores ends in `|| true`. */
  recipe: string[];
}

export function readMakefile(dir: string, project: Project): Map<string, MakeRule> {
  const names = ['GNUmakefile', 'makefile', 'Makefile'];
  const text = names.map((name) => project.readText(posix.join(dir, name))).find((found) => found !== undefined);
  const rules = new Map<string, MakeRule>();
  let open: MakeRule[] = [];
  const addLine = (line: string): void => {
    const [, prefix = '', command = ''] = /^([\s@+-]*)(.*)/.exec(line) ?? [];
    const shell = command.replaceAll('$(MAKE)', 'make').replaceAll('$$', () => '$');
    if (/^[^#]/.test(shell))
      for (const rule of open) rule.recipe.push(prefix.includes('-') ? `${shell} || true` : shell);
  };
  for (const line of text?.replace(/\\\r?\n\s*/g, ' ').split(/\r?\n/) ?? []) {
    const [, targets, prerequisites = '', inline = ''] =
      /^([^\s:=#][^:=#]*)::?(?![:=])([^;#=]*)(?:;(.*)|#.*)?$/.exec(line) ?? [];
    if (line.startsWith('\t')) addLine(line);
    if (targets === undefined) continue;
    open = targets
      .trim()
      .split(/\s+/)
      .map((target) => {
        const rule = rules.get(target) ?? { prerequisites: [], recipe: [] };
        rule.prerequisites.push(...prerequisites.split(/\s+/).filter(Boolean));
        rules.set(target, rule);
        return rule;
      });
    addLine(inline);
  }
  return rules;
}

/** The recipe lines of `target` and of all that it needs, as far as they can be read without running make. */
export function recipesOf(target: string, rules: Map<string, MakeRule>): string[] {
  const reached = new Set([target]);
  for (const name of reached) for (const needed of rules.get(name)?.prerequisites ?? []) reached.add(needed);
  return [...reached].flatMap((name) => rules.get(name)?.recipe ?? []);
}
