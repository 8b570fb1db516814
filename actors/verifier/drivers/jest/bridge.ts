// Jest takes its sequencer and reporters by path. This stands for the driver's own objects.
import { SEQUENCER_AND_REPORTER } from './handover.ts';

export default function Bridge(): unknown {
  return (process as unknown as Record<symbol, unknown>)[SEQUENCER_AND_REPORTER];
}
