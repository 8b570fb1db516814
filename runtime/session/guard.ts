import { readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { statOf, toPosix } from '../../actors/shared/paths.ts';
import { readText } from '../../actors/shared/read-text.ts';
import type { ToolCall } from '../../machines/contracts/session.ts';
import { isWithin } from '../../machines/policy/paths.ts';
import { accessesOf, UNKNOWN, type Access } from '../../machines/policy/session/accesses.ts';
import { refusalOf, type Bounds } from '../../machines/policy/session/guards.ts';
import { mayHoldPlaceholder, placeholderIn } from '../../machines/policy/session/placeholders.ts';
import type { Checkout } from './checkout.ts';

const LINKS = 8;

export interface GuardOptions {
  checkout: Checkout;
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Beside the work tree. */
  folders: string[];
  named?: string[];
  /** Absolute paths that git is known to track. */
  tracked?: string[];
}

export interface Refusal {
  message: string;
  file: string;
}

/** What is absent is judged by its nearest existing parent, and a link that leads nowhere by where it points. */
function realPathOf(file: string, links = LINKS): string {
  if (statOf(file)) return realpathSync.native(file);
  const parent = path.dirname(file);
  if (parent === file) return file;
  if (links > 0 && statOf(file, 'keep')) return realPathOf(path.resolve(parent, readlinkSync(file)), links - 1);
  return path.join(realPathOf(parent, links), path.basename(file));
}

/** Only a pattern's last part is expanded: that is where `cat .env*` hides a name. */
function matchesOf(pattern: string): string[] {
  const [folder, name] = [path.dirname(pattern), path.basename(pattern)];
  const source = name
    .replaceAll(/[.+^$()|[\]\\]/g, '\\$&')
    .replaceAll(/\*+/g, '.*')
    .replaceAll('?', '.')
    .replaceAll(/\{([^{}]*)\}/g, (_, choices: string) => `(?:${choices.replaceAll(',', '|')})`);
  const matcher = new RegExp(`^${name.startsWith('.') ? '' : '(?!\\.)'}${source}$`);
  try {
    const matches = readdirSync(folder).filter((entry) => matcher.test(entry));
    return matches.length > 0 ? matches.map((entry) => path.join(folder, entry)) : [folder];
  } catch {
    // The shell leaves such a pattern as it is, too.
    return [pattern];
  }
}

function lossOf({ path: name, text = '' }: Access, file: string): string | undefined {
  const present = mayHoldPlaceholder(text) ? readText(file) : undefined;
  const placeholder = present && placeholderIn(text, present);
  if (!placeholder) return undefined;
  return `${placeholder} only stands for a secret that you were not shown. Writing it to ${JSON.stringify(name)} would destroy the real value: edit around that line, and leave it as it is.`;
}

/** The first reason why the call must not be made. */
export function guard(call: ToolCall, options: GuardOptions): Refusal | undefined {
  const { checkout, cwd, env, folders, named = [], tracked = [] } = options;
  const home = env.HOME ?? homedir();
  const accesses = accessesOf(call, { ...env, HOME: home, PWD: call.cwd ?? cwd } as Record<string, string>);
  if (accesses.length === 0) return undefined;
  const real = (file: string): string => toPosix(realPathOf(path.resolve(file)));
  const bounds: Bounds = {
    workspace: [checkout.top, ...folders].map(real),
    named: named.map(real),
    state: real(checkout.state),
    home: real(home),
    scratch: [env.TMPDIR ?? tmpdir(), '/tmp', '/var/tmp'].map(real),
  };
  const judge = (access: Access): Refusal | undefined => {
    const parts = [cwd, ...access.from, access.path].map((part) => (part.startsWith(UNKNOWN) ? `/${part}` : part));
    const written = path.resolve(...parts);
    const anchor = parts.findLast((part) => path.isAbsolute(part)) ?? cwd;
    const isAnchored = !bounds.workspace.some((folder) => isWithin(real(anchor.split('/../')[0] ?? ''), folder));
    for (const file of access.isGlob ? matchesOf(written) : [written]) {
      const target = { written: toPosix(file), real: real(file), exists: statOf(file) !== undefined, isAnchored };
      const message =
        refusalOf(access, { ...target, isTracked: tracked.includes(target.real) }, bounds) ?? lossOf(access, file);
      if (message) return { message: `ues: ${message}`, file: target.real };
    }
    return undefined;
  };
  return accesses.reduce<Refusal | undefined>((found, access) => found ?? judge(access), undefined);
}
