import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Settings } from '../../actors/shared/actor.ts';
import { digest } from '../../actors/shared/digest.ts';
import { statOf } from '../../actors/shared/paths.ts';
import { LIMITS } from '../../machines/policy/limits.ts';

/** Where the resident of one work tree is found. */
export interface Place {
  folder: string;
  card: string;
  address: string;
}

export const HAS_PIPES = process.platform === 'win32';

export function placeOf({ root, user }: Pick<Settings, 'root' | 'user'>): Place {
  // Not TMPDIR: hosts give their hooks and servers other variables than a terminal has, and all must meet here.
  const folder = user.socketFolder ?? (HAS_PIPES ? path.join(tmpdir(), 'ues') : `/tmp/ues-${process.getuid?.()}`);
  const stem = path.join(folder, digest(root));
  return { folder, card: `${stem}.card`, address: HAS_PIPES ? `\\\\.\\pipe\\ues-${digest(stem)}` : `${stem}.sock` };
}

/** Why no resident may be offered or trusted there. */
export function flawOf({ folder, address }: Place): string | undefined {
  if (HAS_PIPES) return undefined;
  // The system would cut a longer path short, and two work trees could then share a socket.
  if (Buffer.byteLength(address) > LIMITS.socketPathBytes)
    return `${folder} is too long for a socket, whose path may have ${LIMITS.socketPathBytes} bytes`;
  const stats = statOf(folder, 'keep');
  if (!stats) return undefined;
  if (!stats.isDirectory()) return `${folder} is not a folder`;
  if (stats.uid !== process.getuid?.()) return `${folder} belongs to another user`;
  return stats.mode & 0o077 ? `${folder} is open to other users` : undefined;
}
