// The supervisor's calls that concern a task. They are loaded on first use, so that a plain verdict does not pay for them.
import { connect } from '../../actors/shared/messaging.ts';
import { contextService, type Lookup, type Pack, type SearchResult } from '../../machines/contracts/context.ts';
import type { Budget } from '../../machines/contracts/budget.ts';
import type { AgentResult } from '../../machines/contracts/run.ts';
import type { Client } from '../../machines/contracts/service.ts';
import { persistent } from '../request.ts';
import * as loop from './agent-loop.ts';
import type { RunHost } from './host.ts';
import {
  checkRunOptions,
  type Abortable,
  type AgentOptions,
  type GrepOptions,
  type ReadOptions,
  type RunOptions,
} from './options.ts';
import { Run } from './run.ts';

function engineOf(host: RunHost): Client<typeof contextService> {
  return connect(contextService, persistent(host));
}

export function startRun(host: RunHost, options: RunOptions): Promise<Run> {
  checkRunOptions('startRun', options);
  return Run.start(host, options, { isCopied: true });
}

export function runAgent(host: RunHost, options: AgentOptions): Promise<AgentResult> {
  checkRunOptions('runAgent', options);
  return loop.runAgent(host, options);
}

export async function plan(host: RunHost, options: RunOptions): Promise<Budget> {
  checkRunOptions('plan', options);
  await using run = await Run.start(host, options, { isCopied: false });
  return run.budget;
}

export async function context(host: RunHost, options: RunOptions): Promise<Pack> {
  checkRunOptions('context', options);
  await using run = await Run.start(host, options, { isCopied: false });
  return await run.pack(options.signal);
}

export function search(host: RunHost, options: Abortable & { query: string }): Promise<SearchResult> {
  checkRunOptions('search', options);
  return engineOf(host).search({ query: options.query }, options.signal);
}

export function read(host: RunHost, options: ReadOptions): Promise<Lookup> {
  checkRunOptions('read', options);
  const { path, start, end, fresh = false, signal } = options;
  return engineOf(host).read({ path, start, end, fresh }, signal);
}

export function grep(host: RunHost, options: GrepOptions): Promise<Lookup> {
  checkRunOptions('grep', options);
  const { text, folder = '.', fresh = false, signal } = options;
  return engineOf(host).grep({ text, folder, fresh }, signal);
}
