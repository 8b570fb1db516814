import type { Censor, CensorOptions } from '../actors/observer/censor.ts';

/** For a host that shows results itself. */
export async function openCensor(root: string, options?: CensorOptions): Promise<Censor> {
  return await (await import('../actors/observer/censor.ts')).openCensor(root, options);
}
