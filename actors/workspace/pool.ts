import type { Settings } from '../shared/actor.ts';
import type { Governor } from '../shared/lease.ts';
import { Pool as SharedPool } from '../shared/pool.ts';
import type * as tasks from './pool-tasks.ts';

export type Pool = SharedPool<typeof tasks>;

const FEW_FILES = 16;

export function openPool(settings: Settings, governor: Governor): Pool {
  // Half the cores: the project's tests are usually running beside us.
  const threads = Math.ceil(settings.cores / 2);
  return new SharedPool(settings, governor, {
    bundle: 'pool-tasks.js',
    threads,
    lease: { class: 'IO_HEAVY', width: 1 },
    here: { load: () => import('./pool-tasks.ts'), most: { outlineFile: FEW_FILES, factsOf: FEW_FILES } },
  });
}
