// A reporter for the parent process of `node --test`, in a run that is not recorded.
import type { TestEvent } from 'node:test/reporters';
import { reportWriter } from './test-events.ts';

export default async function* report(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  const lineFor = reportWriter();
  for await (const event of events) yield lineFor(event);
}
