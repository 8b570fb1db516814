import { eventOf, hookOf, type Adapter, type ToolKinds, type Wire } from './adapter.ts';
import { claude } from './claude.ts';

const TOOLS: ToolKinds = { Bash: 'shell', apply_patch: 'patch' };
const matcher = '^(Bash|apply_patch)$';
const WIRES: Wire[] = [
  { event: 'UserPromptSubmit', type: 'prompt' },
  { event: 'PreToolUse', type: 'beforeTool', matcher },
  { event: 'PostToolUse', type: 'afterTool', matcher },
  { event: 'Stop', type: 'stop' },
];

export const codex: Adapter = {
  ...claude,
  title: 'Codex',
  file: '.codex/hooks.json',
  wires: WIRES,
  nextStep: 'Start Codex in this folder, and trust the hooks under /hooks. Until then it skips them in silence.',
  // Its hooks are not told a command's exit code, so a shortened result would lose that.
  read: (payload) => hookOf(payload, [], eventOf(WIRES, TOOLS, payload)),
};
