import type { Address } from './cipher.ts';

/** Where each kind of record is, on the server and in a signature. `gate` is a gate's identity. */
export const AT = {
  receipts: (project: string, gate: string, unit: string): Address => ['receipts', project, gate, unit],
  set: (project: string, id: string): Address => ['set', project, id],
  maker: (project: string): Address => ['maker', project],
  archive: (project: string): Address => ['archive', project],
  file: (project: string, digest: string): Address => ['file', project, digest],
  order: (project: string, id: string): Address => ['order', project, id],
  job: (queue: string, id: string): Address => ['job', queue, id],
  answer: (job: string): Address => ['answer', job],
};
