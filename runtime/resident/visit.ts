// A one-shot command's use of the resident. Without one, it loads nothing more.
import type { Settings } from '../../actors/shared/actor.ts';
import { statOf } from '../../actors/shared/paths.ts';
import { readRecord } from '../../actors/shared/records.ts';
import type { AnswerTo, ResidentMethod } from '../../machines/contracts/resident.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { definedVariables, type SupervisorOptions, type VerifyOptions } from '../options.ts';
import type { Reply } from './client.ts';
import type { Echo } from './echo.ts';
import { flawOf, placeOf } from './place.ts';

export interface Visitor {
  settings: Settings;
  /** The caller's own, over its variables and its file. */
  overrides: SupervisorOptions['settings'];
}

type AnyOptions = Pick<VerifyOptions, 'signal' | 'env' | 'timeoutMs' | 'onProgress'>;

export function hasCard(settings: Pick<Settings, 'root' | 'user'>): boolean {
  return settings.user.resident && statOf(placeOf(settings).card) !== undefined;
}

/** Undefined where no resident has left its card. */
export async function visit<Method extends ResidentMethod>(
  { settings, overrides }: Visitor,
  method: Method,
  { signal, env, onProgress, ...options }: AnyOptions,
): Promise<(Reply<AnswerTo<Method>> & { pid: number }) | undefined> {
  const place = placeOf(settings);
  if (!hasCard(settings) || flawOf(place)) return undefined;
  const card = readRecord(place.card, (await import('../../machines/contracts/resident.ts')).Card);
  if (!card) return undefined;
  const reply = await (
    await import('./client.ts')
  ).askResident(
    settings,
    { address: place.address, key: card.key },
    {
      method,
      options,
      env: definedVariables(env),
      settings: overrides ?? {},
      settingsEnv: settings.env,
      timeoutMs: options.timeoutMs ?? LIMITS.verifyTimeoutMs,
      signal,
      onProgress,
    },
  );
  return { ...reply, pid: card.pid };
}

/** The resident's verdict, shown and noted as the caller's own would be. Undefined where the caller must do the work. */
export async function verifyThere(visitor: Visitor, options: VerifyOptions): Promise<VerifyResult | undefined> {
  const { settings } = visitor;
  let echo: Promise<Echo> | undefined;
  const onProgress: VerifyOptions['onProgress'] = (progress) => {
    echo ??= import('./echo.ts').then(({ openEcho }) => openEcho(settings, options));
    void echo.then((loaded) => loaded.show(progress));
  };
  const reply = await visit(visitor, 'verify', { ...options, onProgress }).finally(async () => (await echo)?.close());
  if (!reply || 'miss' in reply) return undefined;
  const { answer } = reply;
  // These say something of the resident, and nothing of the work tree.
  if (answer.reasons.some(({ code }) => code === 'RUNTIME_FAILURE' || code === 'CANCELLED')) return undefined;
  return { ...answer, notes: [...settings.notes, ...answer.notes] };
}
