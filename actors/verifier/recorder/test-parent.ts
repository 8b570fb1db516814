import { openSync, writeSync } from 'node:fs';
import type { TestEvent } from 'node:test/reporters';
import v8 from 'node:v8';
import { callers } from './callers.ts';
import { around } from './patch.ts';
import { reportWriter } from './test-events.ts';

const write = writeSync;

/**
 * Stands in for the parent process of `node --test`: takes each event as the child serializes it for that parent.
 * A reporter of our own would have to be imported first, and that delay reorders a test file's start-up.
 */
export function takeTestEvents(report: string): void {
  const descriptor = openSync(report, 'a');
  const lineFor = reportWriter();
  const nothing = Object.assign(Buffer.alloc(0), { set: () => undefined });
  let testSerializer: unknown;
  let event: TestEvent | undefined;

  around(v8.DefaultSerializer.prototype, 'writeValue', (proceed, args, serializer) => {
    // Node 26 makes a new one for each event.
    if (serializer !== testSerializer && callers()[0]?.file.endsWith('test_runner/reporter/v8-serializer'))
      testSerializer = serializer;
    if (serializer !== testSerializer) return proceed(args);
    event = args[0] as TestEvent;
    return true;
  });
  // By now node:test has put the event's own error back.
  around(v8.DefaultSerializer.prototype, 'releaseBuffer', (proceed, args, serializer) => {
    const bytes = proceed(args);
    if (serializer !== testSerializer || !event) return bytes;
    const line = lineFor(event);
    if (line !== '') write(descriptor, line);
    return nothing;
  });
}
