import { createActor, waitFor } from 'xstate';
import { Fault } from '../../machines/contracts/fault.ts';
import { governorService, LeaseClass, type LeaseUsage } from '../../machines/contracts/governor.ts';
import { governorMachine } from '../../machines/governor.ts';
import { capsFor, placesTaken } from '../../machines/policy/leases.ts';
import { onAbort } from '../shared/abort.ts';
import type { StartActor } from '../shared/actor.ts';
import { serve } from '../shared/messaging.ts';

export const start: StartActor = ({ cores }) => {
  const chart = createActor(governorMachine, { input: { caps: capsFor(cores) } }).start();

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
