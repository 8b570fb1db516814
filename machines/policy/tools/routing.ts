// Which tools an agent is shown. Evidence comes first: what happened, the repository, the verifier, the phase, and only then words.
import type { Standing, ToolInfo } from '../../contracts/tools.ts';
import { TOOL_BOUNDS } from './bounds.ts';
import { capabilitiesIn, capabilityOf, isAlwaysShown, isOurs, toolsAbout, type Capability } from './capabilities.ts';

/** What has happened to a run's tools. */
export interface Usage {
  /** Added by a search, oldest first. */
  hydrated: string[];
  /** Some output was shortened, so there is a whole to read. */
  hasEvidence: boolean;
}

/** The most called for first. */
function capabilitiesFor(standing: Standing, { hasEvidence }: Usage): Capability[] {
  const { runtimeFailures, verifierFailures, groundedFiles, subsystems, domains } = standing;
  const where = (holds: boolean, ...capabilities: Capability[]): Capability[] => (holds ? capabilities : []);
  return [
    ...where(hasEvidence || runtimeFailures > 0, 'evidence'),
    ...where(groundedFiles === 0 || subsystems > 1, 'code'),
    ...where(domains.includes('schema'), 'database'),
    ...where(domains.includes('deployment'), 'deployment'),
    ...where(standing.isInterface, 'browser'),
    ...where(subsystems > 1, 'delegate'),
    ...where(verifierFailures > 0, 'verify', 'evidence', 'advise'),
    ...(standing.isPlanning ? (['code', 'advise'] as const) : (['verify', 'code'] as const)),
    ...capabilitiesIn(standing.task),
  ];
}

/** A tool that could only answer that the budget has nothing for it is not worth its place. */
function isFunded(tool: ToolInfo, { budget }: Standing): boolean {
  const capability = capabilityOf(tool);
  return capability === 'delegate' ? budget.maxChildren > 0 : capability !== 'advise' || budget.deepSeekTurnBudget > 0;
}

/** In the host's order, and then the hydrated: adding at the end keeps a provider's cached prefix. */
export function routeTools(tools: ToolInfo[], standing: Standing, usage: Usage): ToolInfo[] {
  const candidates = tools.filter((tool) => !isAlwaysShown(tool) && isFunded(tool, standing));
  const relevant = toolsAbout(standing.task, candidates);
  const ours = candidates.filter(({ name }) => isOurs(name));
  const preferred = [...new Set([...ours, ...relevant, ...candidates])].map((tool) => ({
    tool,
    capability: capabilityOf(tool),
  }));
  const favoured = capabilitiesFor(standing, usage).flatMap((wanted) =>
    preferred.filter(({ capability }) => capability === wanted).slice(0, TOOL_BOUNDS.favouredAlike),
  );
  const called = candidates.filter(({ name }) => standing.called.includes(name));
  const ranked = [...new Set([...called, ...favoured.map(({ tool }) => tool), ...relevant, ...ours, ...candidates])];
  const always = tools.filter(isAlwaysShown);
  const room = Math.max(0, standing.budget.maxAdvertisedTools - always.length);
  const chosen = new Set([...always, ...ranked.slice(0, room)]);
  const hydrated = usage.hydrated.flatMap((name) => tools.filter((tool) => tool.name === name));
  return [...new Set([...tools.filter((tool) => chosen.has(tool)), ...hydrated])];
}

/** Past the bound, those that were found longest ago are deferred again. */
export function hydrate(hydrated: string[], found: string[]): string[] {
  const all = [...new Set([...hydrated, ...found])];
  const dropped = all
    .filter((name) => !found.includes(name))
    .slice(0, Math.max(0, all.length - TOOL_BOUNDS.hydratedTools));
  return all.filter((name) => !dropped.includes(name));
}
