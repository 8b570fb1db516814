import { waitFor } from 'xstate';
import { Fault } from '../../machines/contracts/fault.ts';
import { governorService, LeaseClass, type LeaseUsage } from '../../machines/contracts/governor.ts';
import { governorMachine } from '../../machines/governor.ts';
import { capsFor, placesTaken } from '../../machines/policy/leases.ts';
import { onAbort } from '../shared/abort.ts';
import type { StartActor } from '../shared/actor.ts';
import { createChart } from '../shared/chart.ts';
import { serve } from '../shared/messaging.ts';
import { leaseRecorder } from './lease-recorder.ts';

export const start: StartActor = ({ cores, trace }) => {
  const chart = createChart(trace, governorMachine, { input: { caps: capsFor(cores) } }).start();
  const recordLeases = leaseRecorder(trace);
  chart.subscribe(({ context }) => recordLeases(context));

  const receive = serve(governorService, {
    async acquire(request, { from, signal }) {
      const { id } = request;
      chart.send({ type: 'ACQUIRE', claim: { ...request, holder: from } });
      using _withdrawal = onAbort(signal, () => chart.send({ type: 'RELEASE', id }));
      const { context } = await waitFor(chart, (state) => state.context.waiting.every((claim) => claim.id !== id));
      const lease = context.held.find((held) => held.id === id);
      if (!lease) throw new Fault('CLOSED', `The ${request.class} lease was withdrawn before it was granted.`);
      return { width: lease.width };
    },
    release: ({ id }) => chart.send({ type: 'RELEASE', id }),
    releaseHolder: ({ holder }) => chart.send({ type: 'HOLDER_DIED', holder }),
    drain: () => chart.send({ type: 'DRAIN' }),
    usage() {
      const { caps, held, waiting } = chart.getSnapshot().context;
      const rows = LeaseClass.options.map((name) => [
        name,
        {
          cap: caps[name],
          held: placesTaken(held, name),
          waiting: waiting.filter((claim) => claim.class === name).length,
        },
      ]);
      return Object.fromEntries(rows) as LeaseUsage;
    },
  });

  return { receive, stop: () => void chart.stop() };
};
