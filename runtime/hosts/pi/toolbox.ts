import type { ExtensionAPI, ExtensionContext, ToolDefinition } from '@earendil-works/pi-coding-agent';
import type { ToolInfo } from '../../index.ts';
import { callTool, parametersOf, TOOLS, type Tool, type ToolHost } from '../tools/index.ts';
import type { Attachment } from './attachment.ts';
import { childCommands } from './children.ts';

type Loadout = ReturnType<NonNullable<ToolDefinition['prepareLoadout']>>;

const asContent = (text: string): [{ type: 'text'; text: string }] => [{ type: 'text', text }];

/** Our tools in Pi, and the surface. It hides declarations and leaves the active set alone: that is the user's to choose. */
export class Toolbox {
  readonly #pi: ExtensionAPI;
  readonly #attachment: Attachment;
  #loadout: Loadout;

  constructor(pi: ExtensionAPI, attachment: Attachment) {
    this.#pi = pi;
    this.#attachment = attachment;
  }

  register(): void {
    const particulars: Record<string, Partial<ToolDefinition>> = {
      // Pi asks only active tools, so nothing is hidden where it could not be found again.
      ues_tool_search: { prepareLoadout: () => this.#loadout },
      // No other call runs beside it, not even from a script, so the agent never writes while a child does.
      ues_delegate: { executionMode: 'sequential', exposure: 'model-only' },
    };
    for (const tool of TOOLS) this.#pi.registerTool({ ...this.#definitionOf(tool), ...particulars[tool.name] });
  }

  /** Applies the surface that the run now calls for. Where that cannot be had, every tool is shown. */
  async shape(context: ExtensionContext): Promise<void> {
    const { supervisor, session, signal } = await this.#attachment.open(context);
    const tools = this.#offered();
    const { provider, id: model } = context.model ?? {};
    let loadout: Loadout;
    try {
      const { shown, deferred } = await (session.run ?? supervisor).tools({ tools, provider, model, signal });
      const reworded = shown.filter((one) => !tools.some(({ description }) => description === one.description));
      const descriptions = Object.fromEntries(reworded.map(({ name, description }) => [name, description]));
      loadout = { hiddenDeclarations: deferred, descriptions };
    } finally {
      this.#loadout = loadout;
      if (!signal.aborted) this.#pi.setActiveTools(this.#pi.getActiveTools());
    }
  }

  #offered(): ToolInfo[] {
    const active = this.#pi.getActiveTools();
    return this.#pi
      .getAllTools()
      .filter(({ name }) => active.includes(name))
      .map(({ name, description, sourceInfo, namespace }) => ({
        name,
        description,
        // Pi's MCP servers are built in too, but theirs have a namespace.
        isCore: sourceInfo.source === 'builtin' && !namespace,
      }));
  }

  #definitionOf(tool: Tool): ToolDefinition {
    return {
      name: tool.name,
      label: tool.title,
      description: tool.description,
      parameters: parametersOf(tool),
      annotations: { readOnlyHint: tool.isReadOnly },
      execute: async (_id, input, signal, onUpdate, context) => {
        const { supervisor, session, settings } = await this.#attachment.open(context);
        const hasOwnCommand = (settings.childAgent ?? settings.childReader) !== null;
        const host: ToolHost = {
          supervisor,
          run: () => session.run,
          verify: (options) => session.verify(options),
          tools: () => this.#offered(),
          onHydrated: () => this.shape(context),
          ...(!hasOwnCommand && childCommands(context, this.#pi.getActiveTools())),
        };
        const onProgress = (line: string): void => onUpdate?.({ content: asContent(line), details: undefined });
        const { text, isError } = await callTool(tool, host, input, { signal, onProgress });
        return { content: asContent(text), details: undefined, isError };
      },
    };
  }
}
