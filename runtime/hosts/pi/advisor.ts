import type { ExtensionContext } from '@earendil-works/pi-coding-agent';
import type { HostAdvisor } from '../../index.ts';

type Registry = ExtensionContext['modelRegistry'];
type Message = Parameters<Registry['streamSimple']>[1]['messages'][number];

const NO_COST = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const NO_USAGE = { ...NO_COST, totalTokens: 0, cost: { ...NO_COST, total: 0 } };

/** One of Pi's models, as `PROVIDER/MODEL`. It gets no tool. No other model stands in for one that is missing. */
export function advisorOver(registry: Registry, name: string): HostAdvisor {
  return async ({ messages: all, signal }) => {
    const [provider = '', ...id] = name.split('/');
    const model = registry.find(provider, id.join('/'));
    if (!model) throw new Error('Pi has no such model as piAdvisorModel names. Give it as PROVIDER/MODEL');
    const author = { api: model.api, provider, model: model.id, usage: NO_USAGE, stopReason: 'stop' } as const;
    const messages = all.flatMap(({ role, content: text }): Message[] => {
      const said = { content: [{ type: 'text' as const, text }], timestamp: Date.now() };
      return role === 'system' ? [] : [role === 'user' ? { ...said, role } : { ...said, ...author, role }];
    });
    const systemPrompt = all.find(({ role }) => role === 'system')?.content;
    const reply = await registry.streamSimple(model, { systemPrompt, messages }, { signal }).result();
    if (reply.stopReason !== 'stop') throw new Error(reply.errorMessage ?? `the answer ended with ${reply.stopReason}`);
    const { input, cacheRead, cacheWrite, output, reasoning, totalTokens } = reply.usage;
    const usage = {
      promptTokens: input + cacheRead + cacheWrite,
      cachedTokens: cacheRead,
      completionTokens: output,
      reasoningTokens: reasoning,
    };
    const text = reply.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
    // Pi gives zeros where the provider gave no count.
    return totalTokens > 0 ? { text, usage } : text;
  };
}
