import { serve } from '../actors/shared/messaging.ts';
import { hostAdvisorService, HostReply } from '../machines/contracts/provider.ts';
import type { Send } from '../machines/contracts/service.ts';
import type { SupervisorOptions } from './options.ts';

/** The host's functions cannot leave its thread, so actors reach them through the kernel. */
export function hostServices({ advisor }: SupervisorOptions): Record<string, Send> {
  if (!advisor) return {};
  return {
    [hostAdvisorService.name]: serve(hostAdvisorService, {
      // Parsed before it crosses, because what the host returns may not be fit to clone.
      ask: async ({ messages }, { signal }) => HostReply.safeParse(await advisor({ messages, signal })).data ?? null,
    }),
  };
}
