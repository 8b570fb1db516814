import { Fault, type Run } from '../../index.ts';
import type { ToolHost } from './tool.ts';

/** For a tool that spends from a budget. */
export function presentRun(host: ToolHost): Run {
  const run = host.run();
  if (run) return run;
  const remedy = host.begin ? 'First call ues_code with the action context and your task.' : 'Go on without this tool.';
  throw new Fault('BAD_OPTION', `No task is under way, so there is no budget. ${remedy}`);
}
