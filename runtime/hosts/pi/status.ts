import picocolors from 'picocolors';
import { count } from '../../../machines/policy/wording.ts';
import { renderStatus } from '../../cli/status.ts';
import { openCensor, type RunRecord } from '../../index.ts';
import type { Attached } from './attachment.ts';

function describeRun({ budget, stage, profiles, changed }: RunRecord): string {
  const because = profiles.at(-1)?.because.join('; ');
  return `task     ${budget.executionProfile} (${because}), ${stage} context, ${count(changed.length, 'file')} changed`;
}

/** What `/ues-status` shows. It runs no check and calls no model. */
export async function statusOf({ supervisor, session, screen, signal }: Attached): Promise<string> {
  const [status, censor] = await Promise.all([supervisor.status({ signal }), openCensor(supervisor.root)]);
  const plain = picocolors.createColors(false);
  const task = session.run ? [describeRun(session.run.record)] : [];
  return censor.text([screen.header, ...task, renderStatus(status, plain)].join('\n'));
}
