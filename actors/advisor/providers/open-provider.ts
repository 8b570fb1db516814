import type { Setback } from '../../../machines/contracts/provider.ts';
import type { Send } from '../../../machines/contracts/service.ts';
import type { Settings } from '../../shared/actor.ts';
import { reported } from './answer.ts';
import { ApiCompleter } from './api/api-completer.ts';
import { BrowserProvider } from './browser/browser-provider.ts';
import { loadSite } from './browser/sites.ts';
import { chatProvider } from './chat-provider.ts';
import { hostCompleter } from './host-completer.ts';
import type { Provider } from './provider.ts';

function withoutSite(setback: Setback): Provider {
  const refuse = async (): Promise<Setback> => setback;
  const calls = { probe: refuse, open: refuse, login: refuse, close: async () => undefined };
  return { name: 'browser', model: 'none', address: 'no address', contextWindow: () => reported(undefined), ...calls };
}

/** The provider that the settings choose. Nothing is reached or started until one of its methods is called. */
export function openProvider(settings: Settings, send: Send): Provider {
  const { user, env, hasHostAdvisor } = settings;
  if (hasHostAdvisor) return chatProvider(hostCompleter(send), user.advisorTimeoutMs);
  if (user.advisorProvider === 'api') return chatProvider(new ApiCompleter(user, env), user.advisorTimeoutMs);
  const site = loadSite(user.browserSiteProfile);
  return 'state' in site ? withoutSite(site) : new BrowserProvider(settings, send, site);
}
