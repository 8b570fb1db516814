import { SETTINGS } from '../../machines/contracts/settings.ts';
import { presenceOf } from '../resident/presence.ts';
import { ok, problem, warning, type Examination, type Finding } from './findings.ts';

export async function checkResident({ settings, signal }: Examination): Promise<Finding[]> {
  const resident = await presenceOf({ settings, overrides: undefined }, signal);
  switch (resident.state) {
    case 'none':
      return [ok('There is none, and none is needed.')];
    case 'off':
      return [ok(`${SETTINGS.resident.variable} has turned it off.`)];
    case 'serving':
      return [ok(`Process ${resident.pid} serves this work tree.`)];
    case 'mismatched':
      return [
        warning(
          `Process ${resident.pid} is not used: its ${resident.differs.join(' and ')} is not this command's. Restart it from here.`,
        ),
      ];
    case 'stale':
      return [
        warning(
          `Process ${resident.pid} no longer serves, and has left its card. The next resident clears it; or delete ${resident.card}`,
        ),
      ];
    case 'unresponsive':
      return [
        problem(`Process ${resident.pid} does not answer, and each command waits for it first. Resume it or end it.`),
      ];
    case 'unsafe':
      return [
        problem(
          `No resident can be used: ${resident.flaw}. Remove it, or set ${SETTINGS.socketFolder.variable} to a short path of your own.`,
        ),
      ];
  }
}
