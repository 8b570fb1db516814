import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { isScriptFile } from '../../../../machines/policy/paths.ts';
import { digest } from '../../../shared/digest.ts';
import { statOf } from '../../../shared/paths.ts';
import { signatureOf } from '../../../shared/signature.ts';
import { muted } from '../channel.ts';
import type { Environment, Project, Transformed } from './api.ts';
import { hasForeignPlugin } from './declared-inputs.ts';

/** Through these a plugin could ask for a transform of its own, or invalidate one that is under way. */
const HOOKS = ['transform', 'load', 'resolveId', 'buildStart', 'configureServer', 'configureVitest'];
const VITE_CALLER = /^ +at loadAndTransform \((file:.+):\d+:\d+\)$/m;
const STAND_IN = /^throw new Error\("ues did not put back the stored transform (\d+)"\)/;
const CIPHER = 'aes-256-gcm';
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

/** Code may hold secrets, so an entry is sealed with the digest of what it was made from. A damaged one is a miss. */
function read(folder: string, key: Buffer): Transformed | undefined {
  try {
    const bytes = readFileSync(path.join(folder, digest(key)));
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const text = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)).toString();
    decipher.final();
    return JSON.parse(text) as Transformed;
  } catch {
    return undefined;
  }
}

function write(folder: string, key: Buffer, result: Transformed): void {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  const bytes = Buffer.concat([nonce, cipher.update(JSON.stringify(result)), cipher.final(), cipher.getAuthTag()]);
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(path.join(folder, digest(key)), bytes);
  } catch {
    // It is made again next time.
  }
}

/** Undefined if the file may no longer be the one that this process loaded. */
function buildOf(vite: string): string | undefined {
  const stats = muted(() => statOf(fileURLToPath(vite)));
  return stats && stats.ctimeMs < performance.timeOrigin ? signatureOf(stats) : undefined;
}

function storeFor({ pluginContainer, moduleGraph }: Environment, folder: string): void {
  const transform = pluginContainer.transform.bind(pluginContainer);
  const update = moduleGraph.updateModuleTransformResult.bind(moduleGraph);
  const found = new Map<string, Transformed>();
  /**
   * By module, the key that its next result belongs under. Null once it is transformed again with a result still owed:
   * the earlier transform is under way or has thrown, so the next result may be of another text.
   */
  const missing = new Map<string, Buffer | null>();
  let count = 0;

  pluginContainer.transform = async (source, id, options) => {
    const vite = isScriptFile(id) ? VITE_CALLER.exec(new Error().stack ?? '')?.[1] : undefined;
    const result = await transform(source, id, options);
    if (missing.has(id)) missing.set(id, null);
    const build = vite && buildOf(vite);
    if (!build) return result;
    const key = createHash('sha256')
      .update(JSON.stringify([vite, build, id, source, options, result.code, result.map]))
      .digest();
    const stored = muted(() => read(folder, key));
    if (!stored) {
      if (!missing.has(id)) missing.set(id, key);
      return result;
    }
    found.set(String(++count), stored);
    // The last step has no hook. It is given a line that costs nothing, and its result is replaced below.
    return { code: `throw new Error("ues did not put back the stored transform ${count}")`, map: { mappings: '' } };
  };

  moduleGraph.updateModuleTransformResult = (module, result) => {
    const number = result && STAND_IN.exec(result.code)?.[1];
    const key = missing.get(module.id);
    if (number) {
      Object.assign(result, found.get(number));
      found.delete(number);
    } else if (key && result) {
      missing.delete(module.id);
      muted(() => write(folder, key, result));
    }
    update(module, result);
  };
}

/**
 * Keeps, from one process to the next, the last and costliest step of Vite's transform: the rewriting of imports and
 * exports. Its result follows from the text that it is given alone. Every plugin still runs, and every import is resolved.
 */
export function storeTransforms(project: Project, folder: string): void {
  if (hasForeignPlugin(project, HOOKS)) return;
  for (const environment of Object.values(project.vite.environments ?? {}))
    if (environment.config.dev.moduleRunnerTransform) storeFor(environment, folder);
}
