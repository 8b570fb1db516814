// The recorder imports this, so it has no dependency.

/** For each major of Node whose internals the recorder is known to fit, the first minor that it fits. */
const FIRST_KNOWN_MINOR: Record<string, number> = { 20: 19, 22: 12, 24: 0, 26: 0 };

export interface Platform {
  platform: string;
  versions: Record<string, string | undefined>;
}

/** A recorder that misses a read gives no sign of it, so it is believed only where it has been tried. */
export function whyRecordingIsUntrusted({ platform, versions }: Platform): string | undefined {
  if (platform === 'win32') return 'the recorder is untested on Windows';
  const imitator = ['bun', 'deno'].find((name) => versions[name] !== undefined);
  const [major = '', minor] = (versions.node ?? '').split('.');
  if (!imitator && Number(minor) >= (FIRST_KNOWN_MINOR[major] ?? Infinity)) return undefined;
  return `the recorder is untested on ${imitator ?? `Node ${versions.node}`}`;
}

/** Windows finds a variable in any letter case, and spells this one `Path`. */
export function variableName(name: string, platform: string): string {
  return platform === 'win32' && name.toUpperCase() === 'PATH' ? 'PATH' : name;
}

/** Plain words, double quotes and `&&`. cmd.exe expands no pattern, and has its own quotes, escapes and variables. */
export function readsAlikeInCmd(script: string): boolean {
  return /^(?:[\w@+=:,./ -]|&&|"[^"%$`\\\n]*")*$/.test(script);
}
