// A host that embeds the supervisor around its own agent: an async function from a prompt to a reply.
import { createSupervisor } from 'ues-runtime';

export async function supervise({ root, task, agent, attempts = 3 }) {
  const supervisor = await createSupervisor({ root });
  try {
    const run = await supervisor.startRun({ task });
    for (let attempt = 1; ; attempt++) {
      if (run.phase === 'planning') {
        const plan = await agent(`Plan this, naming the files to change: ${task}\n\n${(await run.context()).text}`);
        await run.submitPlan({ plan });
      }
      await agent(`${task}\n\n${(await run.context()).text}`);
      // After a FAIL the budget has risen, and the next pack holds the failure.
      const result = await run.verify();
      if (result.verdict !== 'FAIL' || attempt === attempts) return { result, record: run.record };
    }
  } finally {
    await supervisor.close();
  }
}
