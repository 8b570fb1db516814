// A segment on disk: a checksum, the header's length, the header as JSON, and the arrays, which are used where they lie.
import { crc32 } from 'node:zlib';
import * as z from 'zod/mini';
import type { Segment } from '../../../machines/policy/search/segment.ts';

const WORD = Uint32Array.BYTES_PER_ELEMENT;
const ARRAYS = ['chunkFiles', 'chunkStarts', 'chunkEnds', 'chunkSizes', 'terms', 'offsets', 'postings'] as const;
const Header = z.object({ names: z.array(z.string()), notes: z.array(z.string()), lengths: z.array(z.int()) });

export function encodeSegment(segment: Segment): Uint8Array {
  const { names, notes } = segment;
  const arrays = ARRAYS.map((name) => segment[name]);
  const header = Buffer.from(JSON.stringify({ names, notes, lengths: arrays.map(({ length }) => length) }));
  let offset = 2 + Math.ceil(header.length / WORD);
  const words = new Uint32Array(arrays.reduce((sum, { length }) => sum + length, offset));
  const bytes = new Uint8Array(words.buffer);
  words[1] = header.length;
  bytes.set(header, 2 * WORD);
  for (const array of arrays) {
    words.set(array, offset);
    offset += array.length;
  }
  words[0] = crc32(bytes.subarray(WORD));
  return bytes;
}

/** Undefined for bytes that are damaged. */
export function decodeSegment(stored: Uint8Array): Segment | undefined {
  if (stored.length < 3 * WORD || stored.length % WORD !== 0) return undefined;
  const bytes = stored.byteOffset % WORD === 0 ? stored : new Uint8Array(stored);
  const words = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / WORD);
  if (words[0] !== crc32(bytes.subarray(WORD))) return undefined;
  const headerBytes = words[1] ?? 0;
  const header = Header.safeParse(
    JSON.parse(new TextDecoder().decode(bytes.subarray(2 * WORD, 2 * WORD + headerBytes))),
  ).data;
  if (!header) return undefined;
  let offset = 2 + Math.ceil(headerBytes / WORD);
  const arrays = ARRAYS.map((name, index) => [name, words.subarray(offset, (offset += header.lengths[index] ?? 0))]);
  return {
    names: header.names,
    notes: header.notes,
    ...(Object.fromEntries(arrays) as Record<(typeof ARRAYS)[number], Uint32Array>),
  };
}
