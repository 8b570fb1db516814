// The calls behind an agent's tools. With a run's standing they follow its budget.
import { digest } from '../../actors/shared/digest.ts';
import { connect } from '../../actors/shared/messaging.ts';
import type { Lookup } from '../../machines/contracts/context.ts';
import type { Client } from '../../machines/contracts/service.ts';
import * as contracts from '../../machines/contracts/tools.ts';
import { mayCompact, unchanged } from '../../machines/policy/economy/economy.ts';
import { definedVariables, type CallOptions } from '../options.ts';
import { persistent } from '../request.ts';
import type { RunHost } from './host.ts';
import { checkToolOptions } from './tool-options.ts';
import type * as options from './tool-options.ts';

export function toolEngineOf(host: RunHost): Client<typeof contracts.toolService> {
  return connect(contracts.toolService, persistent(host));
}

export function symbols(host: RunHost, given: options.PathOptions): Promise<contracts.Symbols> {
  checkToolOptions('symbols', given);
  return toolEngineOf(host).symbols({ path: given.path }, given.signal);
}

export function diagnostics(host: RunHost, given: options.PathOptions): Promise<contracts.Diagnostics> {
  checkToolOptions('diagnostics', given);
  return toolEngineOf(host).diagnostics({ path: given.path }, given.signal);
}

export function places(
  host: RunHost,
  relation: contracts.Relation,
  given: options.SymbolOptions,
): Promise<contracts.Places> {
  checkToolOptions(relation, given);
  const { signal, ...request } = given;
  return toolEngineOf(host).places({ ...request, relation }, signal);
}

export function verificationPlan(host: RunHost, given: CallOptions): Promise<contracts.VerificationPlan> {
  checkToolOptions('verificationPlan', given);
  return connect(contracts.codeService, persistent(host)).foresee({ env: definedVariables(given.env) }, given.signal);
}

export function evidence(host: RunHost, given: options.EvidenceOptions): Promise<Lookup> {
  checkToolOptions('evidence', given);
  const { signal, ...request } = given;
  return toolEngineOf(host).evidence(request, signal);
}

export async function compact(
  host: RunHost,
  given: options.CompactOptions,
  run?: { id: string; env: CallOptions['env'] },
): Promise<contracts.Compaction> {
  checkToolOptions('compact', given);
  const { signal, ...output } = given;
  if (!mayCompact(output.text)) return unchanged(output.text, 'the output is short');
  return await toolEngineOf(host).compact({ ...output, run: run?.id, env: definedVariables(run?.env) }, signal);
}

/** A host's own records of its tools may hold functions, which cannot cross to a thread. */
const plain = (tools: contracts.ToolInfo[]): contracts.ToolInfo[] =>
  tools.map(({ name, description, isCore }) => ({ name, description, isCore }));

export function tools(
  host: RunHost,
  given: options.ToolsOptions,
  standing?: contracts.Standing,
): Promise<contracts.ToolSurface> {
  checkToolOptions('tools', given);
  const { provider = '', model = '', systemPrompt = '', signal } = given;
  const request = { tools: plain(given.tools), standing, provider, model, systemPrompt: digest(systemPrompt) };
  return toolEngineOf(host).surface(request, signal);
}

export function findTools(host: RunHost, given: options.FindToolsOptions, run?: string): Promise<contracts.FoundTools> {
  checkToolOptions('findTools', given);
  return toolEngineOf(host).findTools({ run, query: given.query, tools: plain(given.tools) }, given.signal);
}
