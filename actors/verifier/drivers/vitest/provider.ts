// A Vitest coverage provider. It is the one hook that runs in every kind of worker after every file.
import { RECORDER_HANDLE, type RecorderHandle } from '../../../../machines/contracts/recording.ts';

const shared = process as unknown as Record<symbol, unknown>;

export default {
  takeCoverage: (): unknown => (shared[RECORDER_HANDLE] as RecorderHandle | undefined)?.flush() ?? {},
  getProvider: (): unknown => shared[Symbol.for('ues.vitest.provider')],
};
