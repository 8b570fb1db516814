export type AnyFunction = (this: unknown, ...args: unknown[]) => unknown;
export type Patchable = Record<string, unknown>;

const { apply, construct } = Reflect;

/** Replaces a method, where it exists, by a proxy that keeps its name, length, properties and native look. */
export function around(
  owner: object,
  name: string,
  advice: (proceed: (args: unknown[]) => unknown, args: unknown[], self: unknown) => unknown,
): void {
  const original = (owner as Patchable)[name];
  if (typeof original !== 'function') return;
  (owner as Patchable)[name] = new Proxy(original as AnyFunction, {
    apply: (target, self, args) => advice((given) => apply(target, self, given), args, self),
    construct: (target, args, newTarget) =>
      advice((given) => construct(target, given, newTarget), args, null) as object,
  });
}

export function before(owner: object, name: string, advice: (args: unknown[], self: unknown) => void): void {
  around(owner, name, (proceed, args, self) => {
    advice(args, self);
    return proceed(args);
  });
}

/** One of Node's native bindings. Every form of its public API ends there, whoever holds a reference. */
export function nativeBinding(name: 'fs' | 'inspector' | 'spawn_sync'): Patchable {
  const node = process as unknown as { binding(name: string): Patchable; noDeprecation?: boolean };
  const isQuiet = node.noDeprecation === true;
  if (!isQuiet) node.noDeprecation = true;
  try {
    return node.binding(name);
  } finally {
    if (!isQuiet) delete node.noDeprecation;
  }
}
