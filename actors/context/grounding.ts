import type { GroundedFile, Grounding, GroundRequest } from '../../machines/contracts/context.ts';
import type { Mention } from '../../machines/contracts/search.ts';
import { domainOfCode, domainOfSettings } from '../../machines/policy/budget/domains.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isScriptFile } from '../../machines/policy/paths.ts';
import { kindOf } from '../../machines/policy/search/file-kinds.ts';
import { isSecretFile } from '../../machines/policy/secret-files.ts';
import type { View } from './view.ts';

type Named = GroundRequest['files'][number];

const INTERFACE = /\.(?:[jt]sx|vue|svelte|astro|html|css|scss|sass|less)$/;
const SPEAKERS = { task: 'the task', plan: 'the plan', failure: 'the failure', change: 'the change' };

function reasonFor({ by, name }: Mention, speaker: string): string {
  return {
    path: `${speaker} names it`,
    frame: `a stack frame in ${speaker}`,
    symbol: `defines ${name}, which ${speaker} names`,
  }[by];
}

function describe(view: View, file: Named, source: GroundedFile['source'], isInspected: boolean): GroundedFile {
  const { path } = file;
  const kind = kindOf(path);
  const isCode = kind === 'source';
  // A script that configures authentication is authentication code.
  const isProgram = isCode || (kind === 'config' && isScriptFile(path));
  const subject =
    kind === 'test' ? view.layout.subjectsOf(path).find((other) => kindOf(other) === 'source') : undefined;
  const home = isCode ? path : subject;
  const names = isProgram && isInspected ? view.definitions(path).map(({ name }) => name) : [];
  const domainOfOther = kind === 'config' || kind === 'generated' ? domainOfSettings(path) : undefined;
  return {
    ...file,
    source,
    isCode,
    isInterface: isCode && INTERFACE.test(path),
    subsystem: home === undefined ? undefined : view.layout.subsystemOf(home),
    domain: isProgram ? domainOfCode(path, (isInspected && view.text(path)) || '', names) : domainOfOther,
  };
}

/** The files that a text names and those that are given, each with its subsystem and its sensitive kind. */
export async function ground(view: View, request: GroundRequest, signal: AbortSignal): Promise<Grounding> {
  const { source, text, symbols } = request;
  const nothing = {
    mentions: [],
    missing: [],
    ambiguous: [],
    repositoryFiles: view.layout.paths.length,
    operations: 1,
  };
  const { mentions, ...discovery } = text.trim() ? await view.survey.discover(text, signal) : nothing;
  const byPath = mentions.filter(({ by }) => by !== 'symbol');
  const counted = symbols === 'never' || (symbols === 'unless-paths' && byPath.length > 0) ? byPath : mentions;
  // A deleted file is no longer listed, and is still part of the change.
  const given = request.files.filter(({ path }) => (source === 'change' ? !isSecretFile(path) : view.layout.has(path)));
  const named = [
    ...given,
    ...counted.map((one): Named => ({ path: one.path, line: one.line, reason: reasonFor(one, SPEAKERS[source]) })),
  ];
  const unique = new Map<string, Named>();
  for (const file of named) if (!unique.has(file.path)) unique.set(file.path, file);
  const files = [...unique.values()].map((file, index) => describe(view, file, source, index < LIMITS.inspectedFiles));
  return { ...discovery, files: files.filter(({ domain }, index) => index < LIMITS.groundedFiles || domain) };
}
