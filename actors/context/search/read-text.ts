import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import path from 'node:path';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import { contain } from '../../shared/containment.ts';
import { decodeText, encodingOf } from '../../shared/encoding.ts';

/** As in git, a zero byte this near the start marks a binary file. */
const SNIFFED_BYTES = 8000;
/** Opening a pipe must not wait for a writer. */
const WITHOUT_WAITING = constants.O_RDONLY | constants.O_NONBLOCK;

function decode(bytes: Buffer): string | undefined {
  const isBinary = encodingOf(bytes) === 'utf-8' && bytes.subarray(0, SNIFFED_BYTES).includes(0);
  return isBinary ? undefined : decodeText(bytes);
}

function read(file: string, flags: number): string | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, flags);
    const stats = fstatSync(descriptor);
    if (!stats.isFile() || stats.size > SEARCH_LIMITS.fileBytes) return undefined;
    const bytes = Buffer.allocUnsafe(stats.size);
    return decode(bytes.subarray(0, readSync(descriptor, bytes)))?.replaceAll('\r\n', '\n');
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/**
 * A file's text, with no BOM and with LF for CRLF. Undefined for what must not be shown: a file that is binary, huge,
 * not regular or secret, or whose real path is secret or outside the root.
 */
export function readShowable(root: string, file: string): string | undefined {
  const contained = contain(root, file);
  return 'path' in contained ? read(path.join(root, contained.path), WITHOUT_WAITING) : undefined;
}

/** As `readShowable`, for a regular file of a listing, whose name and folders have been checked. */
export function readListed(root: string, file: string): string | undefined {
  return read(`${root}${path.sep}${file}`, WITHOUT_WAITING | constants.O_NOFOLLOW);
}
