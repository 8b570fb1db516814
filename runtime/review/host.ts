import type { Settings } from '../../actors/shared/actor.ts';
import type { StateFolder } from '../../actors/shared/state-folder.ts';
import type { Supervisor } from '../supervisor.ts';

/** What `report`, `status` and `doctor` have of their supervisor. */
export interface ReviewHost {
  settings: Settings;
  state: StateFolder;
  supervisor: Supervisor;
}
