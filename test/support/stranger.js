// A user who is not root, and who can reach nothing of the checkout's owner.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const NOBODY = 65_534;
const IS_ROOT = process.getuid?.() === 0;

/** Options for `spawn`. Whoever is not root stays themselves. */
export const AS_STRANGER = IS_ROOT ? { uid: NOBODY, gid: NOBODY } : {};

/** A copied Node would look for OpenSSL's settings where it came from. */
export const STRANGER_VARIABLES = IS_ROOT ? { OPENSSL_CONF: os.devNull } : {};

export function giveToStranger(folder) {
  if (IS_ROOT) execFileSync('chown', ['-hR', `${NOBODY}:${NOBODY}`, folder]);
}

/** A Node that the stranger can start. Root's may lie in a private folder, so it is copied with its own libraries. */
export function nodeForStranger(node, folder) {
  if (!IS_ROOT) return node;
  const ask = 'JSON.stringify([process.execPath, ...process.report.getReport().sharedObjects])';
  const files = JSON.parse(execFileSync(node, ['-p', ask], { encoding: 'utf8' }));
  const prefix = path.resolve(files[0], '../..');
  const copyOf = (file) => path.join(folder, path.relative(prefix, file));
  for (const file of files.filter((one) => one.startsWith(prefix + path.sep))) {
    fs.mkdirSync(path.dirname(copyOf(file)), { recursive: true });
    fs.copyFileSync(file, copyOf(file));
  }
  return copyOf(files[0]);
}
