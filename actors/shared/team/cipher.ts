import { createCipheriv, createDecipheriv, createHmac, hkdfSync } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type * as z from 'zod/mini';
import { TEAM } from '../../../machines/policy/team/limits.ts';
import { parseJson } from '../parse-json.ts';

/** What a record is a record of: its kind, then all that tells it from others of that kind. */
export type Address = readonly [kind: string, ...parts: string[]];

const ALGORITHM = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * Signs and encrypts with the team's key. A record opens only at the address that it was sealed for, and without the
 * key neither it nor its name tells anything: digests cannot be used to test guesses.
 */
export class Cipher {
  readonly #keys: Record<'names' | 'nonces' | 'records', Buffer>;

  constructor(teamKey: string) {
    const derive = (use: string): Buffer => Buffer.from(hkdfSync('sha256', teamKey, 'ues team 1', use, 32));
    this.#keys = { names: derive('names'), nonces: derive('nonces'), records: derive('records') };
  }

  nameOf(address: Address): string {
    return createHmac('sha256', this.#keys.names).update(JSON.stringify(address)).digest('base64url');
  }

  /** The nonce comes from the content, so a record that is published again is stored once. */
  sealBytes(address: Address, bytes: Buffer): Buffer {
    if (bytes.length > TEAM.recordBytes) throw new Error(`a record is over ${TEAM.recordBytes} bytes`);
    const [label, packed] = [Buffer.from(JSON.stringify(address)), deflateRawSync(bytes)];
    const nonce = createHmac('sha256', this.#keys.nonces).update(label).update(packed).digest();
    const start = nonce.subarray(0, NONCE_BYTES);
    const cipher = createCipheriv(ALGORITHM, this.#keys.records, start).setAAD(label);
    return Buffer.concat([start, cipher.update(packed), cipher.final(), cipher.getAuthTag()]);
  }

  /** Undefined for whatever is unsigned, altered, out of place or too large. */
  openBytes(address: Address, sealed: Buffer | null | undefined): Buffer | undefined {
    if (!sealed || sealed.length > TEAM.recordBytes || sealed.length < NONCE_BYTES + TAG_BYTES) return undefined;
    try {
      const decipher = createDecipheriv(ALGORITHM, this.#keys.records, sealed.subarray(0, NONCE_BYTES));
      decipher.setAAD(Buffer.from(JSON.stringify(address))).setAuthTag(sealed.subarray(-TAG_BYTES));
      const packed = Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
      return inflateRawSync(packed, { maxOutputLength: TEAM.recordBytes });
    } catch {
      return undefined;
    }
  }

  seal(address: Address, value: unknown): Buffer {
    return this.sealBytes(address, Buffer.from(JSON.stringify(value)));
  }

  open<Value>(address: Address, sealed: Buffer | null | undefined, schema: z.ZodMiniType<Value>): Value | undefined {
    const bytes = this.openBytes(address, sealed);
    return bytes && parseJson(schema, bytes.toString());
  }
}
