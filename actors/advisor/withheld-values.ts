import path from 'node:path';
import { glob } from 'tinyglobby';
import type { Brief } from '../../machines/contracts/advisor.ts';
import { MATERIAL } from '../../machines/policy/advisor/bounds.ts';
import { secretsInFile } from '../../machines/policy/redaction/values.ts';
import { kindOf } from '../../machines/policy/search/file-kinds.ts';
import { isSecretFile } from '../../machines/policy/secret-files.ts';
import type { Settings } from '../shared/actor.ts';
import { sendable } from '../shared/containment.ts';
import { readSavedText } from '../shared/dotenv-files.ts';
import { git } from '../shared/git.ts';
import { statOf } from '../shared/paths.ts';

const INSTALLED = ['**/{.git,.ues,node_modules,site-packages,.terraform,.direnv}'];
const SETTINGS_FILE = /\.(?:jsonc?|ya?ml|toml|ini|cfg|conf|properties|txt)$/i;

/**
 * The values in the files that are never sent, at any depth: secret files and
 * small ignored settings. A test can print them, and an agent can copy them into a file that is sent.
 */
export async function withheldValues(settings: Settings, signal: AbortSignal): Promise<string[]> {
  const { root } = settings;
  const all = await glob('**', { cwd: root, dot: true, followSymbolicLinks: false, ignore: INSTALLED, signal });
  const isWithin =
    (bytes: number) =>
    (file: string): boolean =>
      (statOf(path.join(root, file))?.size ?? Infinity) <= bytes;
  const settingsFiles = all
    .filter((file) => SETTINGS_FILE.test(file) && !isSecretFile(file) && kindOf(file) !== 'generated')
    .sort((a, b) => a.split('/').length - b.split('/').length);
  const verdicts = await sendable(settings, settingsFiles.slice(0, MATERIAL.settingsFiles), signal);
  const ignored = settingsFiles
    .filter((_, at) => verdicts[at] && 'refusal' in verdicts[at])
    .filter(isWithin(MATERIAL.settingsBytes));
  const present = [
    ...all.filter(isSecretFile).filter(isWithin(MATERIAL.fileBytes)),
    ...ignored.slice(0, MATERIAL.ignoredFiles),
  ];
  return present.flatMap((file) => secretsInFile(file, readSavedText(path.join(root, file))));
}

/** The values that the changed secret files had when they were committed. */
export async function committedValues({ root }: Settings, brief: Brief, signal: AbortSignal): Promise<string[]> {
  const values: string[] = [];
  for (const file of new Set([...brief.changed, ...brief.uncommitted].filter(isSecretFile))) {
    // Most were never committed.
    const earlier =
      brief.head && (await git(root, ['cat-file', 'blob', `${brief.head}:./${file}`], { signal }).catch(() => ''));
    values.push(...secretsInFile(file, earlier ?? ''));
  }
  return values;
}
