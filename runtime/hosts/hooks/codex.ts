import { LIMITS } from '../../../machines/policy/limits.ts';
import { eventOf, hookOf, textOf, type Adapter, type ToolKinds, type Wire } from './adapter.ts';
import { claude, claudeOutput } from './claude.ts';

const TOOLS: ToolKinds = { Bash: 'shell', apply_patch: 'patch' };
const matcher = '^(Bash|apply_patch)$';
const WIRES: Wire[] = [
  { event: 'UserPromptSubmit', type: 'prompt' },
  { event: 'PreToolUse', type: 'beforeTool', matcher },
  { event: 'PostToolUse', type: 'afterTool', matcher },
  { event: 'Stop', type: 'stop' },
];
const EXIT_CODE = /^(?:Exit code:|Process exited with code) -?\d+$/m;

export const codex: Adapter = {
  ...claude,
  title: 'Codex',
  file: '.codex/hooks.json',
  wires: WIRES,
  nextStep: 'Start Codex in this folder, and trust the hooks under /hooks. Until then it skips them in silence.',
  read(payload) {
    // A replacement stands for the whole result, so one that does not hold the exit code would lose it.
    const response = textOf(payload.tool_response) ?? '';
    return hookOf(payload, [], eventOf(WIRES, TOOLS, payload, EXIT_CODE.test(response) ? response : undefined));
  },
  write({ output, ...answer }, payload) {
    // `decision: "block"` would make a call from code mode throw. Codex cuts the middle out of a longer text.
    const fits = output !== undefined && output.length <= LIMITS.hookChars;
    return fits ? { continue: false, stopReason: output } : claudeOutput(answer, payload);
  },
};
