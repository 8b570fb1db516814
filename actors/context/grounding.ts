import { posix } from 'node:path';
import type { GroundedFile, Grounding, GroundRequest } from '../../machines/contracts/context.ts';
import type { Discovery, Mention } from '../../machines/contracts/search.ts';
import { domainOfPlace } from '../../machines/policy/budget/domains.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { folderOf } from '../../machines/policy/paths.ts';
import { kindOf } from '../../machines/policy/search/file-kinds.ts';
import { isSecretFile } from '../../machines/policy/secret-files.ts';
import type { Sensitivity } from './sensitivity.ts';
import type { View } from './view.ts';

type Named = GroundRequest['files'][number] & { mention?: Mention };

const INTERFACE = /\.(?:[jt]sx|vue|svelte|astro|html|css|scss|sass|less)$/;
const SPEAKERS = { task: 'the task', plan: 'the plan', failure: 'the failure', change: 'the change' };
const [FOLDER_CHARS, FILES_PER_FOLDER] = [4000, 3];

function reasonFor({ by, name }: Mention, speaker: string): string {
  return {
    path: `${speaker} names it`,
    frame: `a stack frame in ${speaker}`,
    symbol: `defines ${name}, which ${speaker} names`,
  }[by];
}

/** A path that is not clear from the root may be clear from where the user stands. */
function fromFolder(view: View, { mentions, ambiguous, ...rest }: Discovery, folder = '.'): Discovery {
  const isNear = (name: string): boolean => folder !== '.' && view.layout.has(posix.join(folder, name));
  const near = (name: string): Mention => ({ path: posix.join(folder, name), by: 'path', name });
  return {
    ...rest,
    mentions: [
      ...ambiguous.filter(isNear).map(near),
      ...mentions.map((one) => (one.by === 'path' && isNear(one.name) ? near(one.name) : one)),
    ],
    ambiguous: ambiguous.filter((name) => !isNear(name)),
  };
}

function counted(mentions: Mention[], symbols: GroundRequest['symbols']): Mention[] {
  const paths = mentions.filter(({ by }) => by !== 'symbol');
  if (symbols === 'none' || (symbols === 'leads' && paths.length > 0)) return paths;
  return symbols === 'marked' ? mentions.filter(({ isBare }) => !isBare) : mentions;
}

/** A sensitive folder that is named, or that a named new file would be in, stands for its code. */
function inNamedFolders(view: View, { text, source, symbols }: GroundRequest): Named[] {
  const names =
    symbols === 'leads'
      ? []
      : text
          .slice(0, FOLDER_CHARS)
          .split(/[^\w./@-]+/)
          .filter((word) => word.includes('/'));
  const folders = names.flatMap((word) => {
    const name = word.replace(/^\.\/|[./]+$/g, '');
    return view.layout.has(name) ? [] : posix.extname(name) ? folderOf(name) : name;
  });
  return [...new Set(folders)]
    .filter((folder) => domainOfPlace(`${folder}/`))
    .flatMap((folder) =>
      view.layout.paths
        .filter((path) => path.startsWith(`${folder}/`) && kindOf(path) === 'source')
        .slice(0, FILES_PER_FOLDER)
        .map((path) => ({ path, reason: `in ${folder}, which ${SPEAKERS[source]} names` })),
    );
}

function place(view: View, path: string): Pick<GroundedFile, 'isCode' | 'isInterface' | 'subsystem'> {
  const kind = kindOf(path);
  const isCode = kind === 'source';
  const subject =
    kind === 'test' ? view.layout.subjectsOf(path).find((other) => kindOf(other) === 'source') : undefined;
  const home = isCode ? path : subject;
  return {
    isCode,
    isInterface: isCode && INTERFACE.test(path),
    subsystem: home === undefined ? undefined : view.layout.subsystemOf(home),
  };
}

/** The files that a text names and those that are given, each with its subsystem and its sensitive kind. */
export async function ground(
  view: View,
  sensitivity: Sensitivity,
  request: GroundRequest,
  signal: AbortSignal,
): Promise<Grounding> {
  const { source, text, symbols } = request;
  const nothing = {
    mentions: [],
    missing: [],
    ambiguous: [],
    repositoryFiles: view.layout.paths.length,
    operations: 1,
  };
  const { mentions, ...discovery } = fromFolder(
    view,
    text.trim() ? await view.survey.discover(text, signal) : nothing,
    request.folder,
  );
  // A deleted file is no longer listed, and is still part of the change.
  const given = request.files.filter(({ path }) => (source === 'change' ? !isSecretFile(path) : view.layout.has(path)));
  const mentioned = counted(mentions, symbols).map((mention): Named => ({
    path: mention.path,
    line: mention.line,
    reason: reasonFor(mention, SPEAKERS[source]),
    mention,
  }));
  const unique = new Map<string, Named>();
  for (const file of [...given, ...mentioned, ...inNamedFolders(view, request)])
    if (!unique.has(file.path)) unique.set(file.path, file);

  const domains = await sensitivity.domainsOf(view, [...unique.keys()], request.earlier, signal);
  const files = [...unique.values()].map(({ mention, ...file }): GroundedFile => {
    const domain = domains.get(file.path);
    // A table's name is whatever the product is about.
    const isOnlyALead = (symbols === 'leads' && mention?.by === 'symbol') || (mention?.isBare && domain === 'schema');
    return { ...file, ...place(view, file.path), source, ...(isOnlyALead ? { subsystem: undefined } : { domain }) };
  });
  return { ...discovery, files: files.filter(({ domain }, index) => index < LIMITS.groundedFiles || domain) };
}
