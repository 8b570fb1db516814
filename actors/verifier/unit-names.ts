import type { Unit } from '../../machines/contracts/receipt.ts';

export function namesOf(unit: Unit): string[] {
  return unit.files.length > 0 ? unit.files : [unit.id];
}

/** A runner names a file from its own package, which would not tell two packages' files apart. */
export function labelOf({ id, files: [file] }: Unit): string {
  return file?.endsWith(`/${id}`) ? file : id;
}
