// A node:test reporter. It writes one JSON line for each finished test to its destination.
import type { TestEvent } from 'node:test/reporters';
import { inspect } from 'node:util';

export type ReportedTest =
  | { type: 'queued' }
  | { type: 'test'; name: string; outcome: 'passed' | 'skipped' | 'suite' }
  | { type: 'failure'; name: string; message: string; stack: string; cause: string; place: string }
  | { type: 'output'; text: string }
  | { type: 'summary' };

type Finished = Extract<TestEvent, { type: 'test:pass' | 'test:fail' }>;

function describe({ type, data }: Finished, name: string): ReportedTest {
  const isSet = (flag: unknown): boolean => flag !== undefined && flag !== false;
  if (isSet(data.skip) || isSet(data.todo)) return { type: 'test', name, outcome: 'skipped' };
  if (type === 'test:pass') return { type: 'test', name, outcome: data.details.type === 'suite' ? 'suite' : 'passed' };
  const error = data.details.error as Error & { failureType?: string };
  const thrown: unknown = error.cause ?? error;
  const { message, stack } = Object(thrown) as { message?: unknown; stack?: unknown };
  return {
    type: 'failure',
    name,
    message: typeof message === 'string' ? message : typeof thrown === 'string' ? thrown : inspect(thrown),
    stack: typeof stack === 'string' ? stack : '',
    cause: error.failureType ?? '',
    place: ` ${data.file}:${data.line}:${data.column}`,
  };
}

export default async function* report(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  const path: string[] = [];
  const line = (entry: ReportedTest): string => `${JSON.stringify(entry)}\n`;
  for await (const event of events) {
    if (event.type === 'test:enqueue') yield line({ type: 'queued' });
    else if (event.type === 'test:start') path[event.data.nesting] = event.data.name;
    else if (event.type === 'test:pass' || event.type === 'test:fail') {
      yield line(describe(event, [...path.slice(0, event.data.nesting), event.data.name].join(' > ')));
    } else if (event.type === 'test:stdout' || event.type === 'test:stderr') {
      yield line({ type: 'output', text: event.data.message });
    } else if (event.type === 'test:diagnostic') {
      const { message } = event.data;
      if (message.startsWith('duration_ms ')) yield line({ type: 'summary' });
      else if (/^(?:Warning|Error)/.test(message)) yield line({ type: 'output', text: `${message}\n` });
    }
  }
}
