import type * as shared from '../../shared/digest.ts';

/** Most recorded processes never need `node:crypto`, which takes milliseconds to load. */
export function digest(content: string | Uint8Array): string {
  return (require('../../shared/digest.ts') as typeof shared).digest(content);
}
