import { endpointOf } from '../../actors/advisor/providers/api/endpoint.ts';
import { findChromium } from '../../actors/advisor/providers/browser/chromium.ts';
import { loadSite } from '../../actors/advisor/providers/browser/sites.ts';
import type { Settings } from '../../actors/shared/actor.ts';
import { KEY_VARIABLE } from '../../machines/contracts/settings.ts';
import { ok, problem, type Examination, type Finding } from './findings.ts';

async function checkBrowser(settings: Settings): Promise<Finding[]> {
  const [site, program] = [loadSite(settings.user.browserSiteProfile), findChromium(settings)];
  const playwright = await import('playwright-core').catch(() => undefined);
  const causes = [
    ...('state' in site ? [site.cause] : []),
    ...(typeof program === 'string' ? [] : [program.cause]),
    ...(playwright ? [] : ['The browser provider needs playwright-core. Install it beside ues-runtime.']),
  ];
  if (causes.length > 0) return causes.map(problem);
  return [
    ok('A browser and its site profile are there. Whether you are signed in was not tried: ues advisor login does.'),
  ];
}

export async function checkAdvisor({ settings }: Examination): Promise<Finding[]> {
  const { advisorMode: mode, advisorProvider, advisorBaseUrl } = settings.user;
  if (mode === 'off') return [ok('It is off, so runs send nothing.')];
  if (settings.hasHostAdvisor) return [ok(`Mode ${mode}, through the host's own function.`)];
  if (advisorProvider === 'browser') return await checkBrowser(settings);
  const endpoint = endpointOf(advisorBaseUrl, settings.env[KEY_VARIABLE]?.trim() ?? '');
  if ('state' in endpoint) return [problem(endpoint.cause)];
  const key = 'authorization' in endpoint.headers ? 'with a key' : 'without a key';
  return [ok(`Mode ${mode}, at ${endpoint.address} ${key}. No request was made: ues advisor status makes one.`)];
}
