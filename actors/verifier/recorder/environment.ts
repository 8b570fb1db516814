import os from 'node:os';
import { asToolchainReads, isAmbient, TOOLS_HOME } from '../../../machines/policy/environment.ts';
import {
  callers,
  loadEnvCaller,
  PASSES_ENVIRONMENT_ON,
  RESOLVER,
  TOOLCHAIN,
  userCaller,
  type Frame,
} from './callers.ts';
import { around, before } from './patch.ts';
import type { Recording } from './recording.ts';

/** Parts of Node that look through an object for whoever called them. */
const LOOKS_FOR_ITS_CALLER = /^node:(?:assert|util|internal\/(?:assert|util\/))/;

/** So do the toolchain's own stand-ins for the environment, such as Vitest's `import.meta.env`. */
function isStandIn({ file, functionName }: Frame): boolean {
  return (functionName === 'get' || functionName === 'has') && TOOLCHAIN.test(file);
}

function isToolchainAsking(): boolean {
  const file = callers().find((frame) => !LOOKS_FOR_ITS_CALLER.test(frame.file) && !isStandIn(frame))?.file ?? '';
  return file.startsWith('node:') || TOOLCHAIN.test(file) || PASSES_ENVIRONMENT_ON.test(file);
}

function isToolLookingForHome(): boolean {
  const caller = callers().find((frame) => !frame.file.startsWith('node:') && !isStandIn(frame))?.file ?? '';
  return TOOLCHAIN.test(caller) || RESOLVER.test(caller);
}

/** A stand-in for an environment object that notes which variables are read. */
export function watchedEnvironment(recording: Recording, real: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  /** Names that the toolchain has just listed: reading each is part of its copy. */
  let beingCopied = new Set<string | symbol>();

  function note(name: string | symbol, isValueRead: boolean): void {
    if (typeof name !== 'string' || recording.noted.has(`env ${name}`)) return;
    recording.watch(() => {
      const isInCopy = isValueRead ? beingCopied.delete(name) : beingCopied.has(name);
      if ((isInCopy || isAmbient(name)) && isToolchainAsking()) return;
      if (name === 'HOME' && isToolLookingForHome()) return recording.sendLater('env', TOOLS_HOME);
      if (asToolchainReads(name) !== name && isToolchainAsking())
        return recording.sendLater('env', asToolchainReads(name));
      recording.noted.add(`env ${name}`);
      recording.sendLater('env', name);
    });
  }

  return new Proxy(real, {
    get(target, name) {
      note(name, true);
      return Reflect.get(target, name) as unknown;
    },
    has(target, name) {
      note(name, false);
      return Reflect.has(target, name);
    },
    getOwnPropertyDescriptor(target, name) {
      note(name, false);
      return Reflect.getOwnPropertyDescriptor(target, name);
    },
    // Without this trap a write would go through `defineProperty`, which the real object refuses.
    set: (target, name, value) => Reflect.set(target, name, value),
    ownKeys(target) {
      const names = Reflect.ownKeys(target);
      recording.watch(() => {
        if (isToolchainAsking() && loadEnvCaller() !== 'project') {
          beingCopied = new Set(names);
        } else if (!recording.noted.has('env *')) {
          for (const name of ['*', ...names]) recording.noted.add(`env ${String(name)}`);
          recording.sendLater('env', '*');
        }
      });
      return names;
    },
  });
}

export function recordEnvironment(recording: Recording): void {
  const watched = watchedEnvironment(recording, process.env);
  process.env = watched;
  // A proxy cannot be cloned.
  around(globalThis, 'structuredClone', (proceed, args) => (args[0] === watched ? { ...watched } : proceed(args)));
  before(os, 'tmpdir', () =>
    recording.watch(() => {
      if (!recording.isMuted && !TOOLCHAIN.test(userCaller())) recording.sendLater('env', 'TMPDIR');
    }),
  );
  before(os, 'homedir', () =>
    recording.watch(() => {
      if (process.platform === 'win32') recording.sendLater('env', 'USERPROFILE');
      else recording.sendLater('env', isToolLookingForHome() ? TOOLS_HOME : 'HOME');
    }),
  );
}
