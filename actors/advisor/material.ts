import { structuredPatch } from 'diff';
import type { Brief } from '../../machines/contracts/advisor.ts';
import type { Candidate, LineRange } from '../../machines/contracts/search.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { MATERIAL } from '../../machines/policy/advisor/bounds.ts';
import { blocksOf } from '../../machines/policy/advisor/rows.ts';
import type { Material } from '../../machines/policy/advisor/sections.ts';
import { folderOf } from '../../machines/policy/paths.ts';
import { count, failureHeading, place } from '../../machines/policy/wording.ts';
import type { Outbound, Source } from './outbound.ts';

const RULE_NAMES = ['AGENTS.md', 'CLAUDE.md'];

/** Those of the best file's folder and of each folder above it, nearest first. */
function ruleFilesFor(file: string): string[] {
  const folder = folderOf(file);
  return [...RULE_NAMES.map((name) => `${folder}/${name}`), ...(folder === '.' ? [] : ruleFilesFor(folder))];
}

const linesIn = (source: Source | undefined): string[] => (source && 'lines' in source && source.lines) || [];

export function numbered(lines: string[], { start, end }: LineRange): string[] {
  return lines.slice(start - 1, end).map((line, at) => `${start + at}: ${line}`);
}

function patchRows(file: string, before: string[] | undefined, after: string[] | undefined): string[] {
  if (!after) return [`--- ${file} (deleted)`];
  const heading = `--- ${file}${before ? '' : ' (new)'}`;
  const text = (lines: string[] = []): string => lines.map((line) => `${line}\n`).join('');
  const patch = structuredPatch('', '', text(before), text(after), '', '', { context: 3, timeout: MATERIAL.diffMs });
  if (!patch?.hunks.length) return [`${heading} (${patch ? 'no change that can be shown' : 'rewritten'})`];
  return patch.hunks.flatMap(({ newStart, lines }) => blocksOf([`@@ line ${newStart}`, ...lines], heading));
}

/** File by file, between redacted versions, so that no hunk can show the middle of a secret. */
export async function diffRows(changed: string[], outbound: Outbound, signal: AbortSignal): Promise<string[][]> {
  const sources = await outbound.files(changed.slice(0, MATERIAL.changedFiles), signal);
  const groups: string[][] = [];
  for (const source of sources) {
    if ('path' in source)
      groups.push(patchRows(source.path, await outbound.earlier(source.path, signal), source.lines));
  }
  const unsent = changed.length - groups.length;
  return unsent > 0 ? [...groups, [`[${count(unsent, 'changed file')} not sent]`]] : groups;
}

export function failureRows(verification: VerifyResult | undefined, outbound: Outbound): string[][] {
  if (!verification || verification.verdict === 'PASS') return [];
  const reasons = verification.reasons.flatMap(({ message }) => outbound.output(message));
  const failures = verification.failures.slice(0, MATERIAL.failures).map((failure) => {
    const heading = `--- ${failureHeading(failure)}${failure.location ? `, at ${place(failure.location)}` : ''}`;
    return blocksOf(outbound.output(failure.message), blocksOf(outbound.output(heading))[0]);
  });
  return [blocksOf(reasons, `The verifier's result: ${verification.verdict}`), ...failures];
}

/** Without its reason, which quotes words of the task apart from what would mark them as secret. */
function excerptRows({ path, ranges }: Candidate, lines: string[]): string[] {
  const heading = `--- ${path}`;
  const shown = ranges.flatMap((range) => numbered(lines, range));
  return shown.length > 0 ? blocksOf(shown, heading) : blocksOf(lines.length > 0 ? [heading] : []);
}

export async function gatherMaterial(brief: Brief, outbound: Outbound, signal: AbortSignal): Promise<Material> {
  const files = brief.files.slice(0, MATERIAL.contextFiles);
  const [rules, sources, diff] = await Promise.all([
    outbound.files(ruleFilesFor(files[0]?.path ?? ''), signal),
    outbound.files(
      files.map(({ path }) => path),
      signal,
    ),
    diffRows(brief.changed, outbound, signal),
  ]);
  return {
    task: outbound.text(brief.task),
    houseRules: rules.map((source) => linesIn(source).join('\n')).join('\n\n'),
    context: files.map((file, at) => excerptRows(file, linesIn(sources[at]))),
    diff,
    failures: failureRows(brief.verification, outbound),
  };
}
