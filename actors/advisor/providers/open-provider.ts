import type { Send } from '../../../machines/contracts/service.ts';
import type { Settings } from '../../shared/actor.ts';
import { ApiCompleter } from './api/api-completer.ts';
import { chatProvider } from './chat-provider.ts';
import { hostCompleter } from './host-completer.ts';
import type { Provider } from './provider.ts';

/** The provider that the settings choose. Nothing is reached or started until one of its methods is called. */
export function openProvider(settings: Settings, send: Send): Provider {
  const { user, env, hasHostAdvisor } = settings;
  if (hasHostAdvisor) return chatProvider(hostCompleter(send), user.advisorTimeoutMs);
  if (user.advisorProvider === 'browser') throw new Error('The browser provider is not built yet.');
  return chatProvider(new ApiCompleter(user, env), user.advisorTimeoutMs);
}
