import type { TestEvent } from 'node:test/reporters';
import { inspect } from 'node:util';

export type ReportedTest =
  | { type: 'queued' }
  | { type: 'test'; name: string; outcome: 'passed' | 'skipped' | 'suite' }
  | { type: 'failure'; name: string; message: string; stack: string; cause: string; place: string }
  | { type: 'output'; text: string }
  | { type: 'summary' };

const { stringify } = JSON;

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

/** Makes a function that turns each of node:test's events, in order, into a line of our report or into nothing. */
export function reportWriter(): (event: TestEvent) => string {
  const names: string[] = [];
  function entryFor(event: TestEvent): ReportedTest | undefined {
    switch (event.type) {
      case 'test:enqueue':
        return { type: 'queued' };
      case 'test:start':
        names[event.data.nesting] = event.data.name;
        return undefined;
      case 'test:pass':
      case 'test:fail':
        return describe(event, [...names.slice(0, event.data.nesting), event.data.name].join(' > '));
      case 'test:stdout':
      case 'test:stderr':
        return { type: 'output', text: event.data.message };
      case 'test:diagnostic': {
        const { message } = event.data;
        if (message.startsWith('duration_ms ')) return { type: 'summary' };
        return /^(?:Warning|Error)/.test(message) ? { type: 'output', text: `${message}\n` } : undefined;
      }
      default:
        return undefined;
    }
  }
  return (event) => {
    const entry = entryFor(event);
    return entry ? `${stringify(entry)}\n` : '';
  };
}
