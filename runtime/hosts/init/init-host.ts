import { realpathSync, rmSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { digest } from '../../../actors/shared/digest.ts';
import { statOf } from '../../../actors/shared/paths.ts';
import { writeLines } from '../../../actors/shared/records.ts';
import { openStateFolder } from '../../../actors/shared/state-folder.ts';
import { discoverGates } from '../../../actors/verifier/discovery/discover-gates.ts';
import { messageOf } from '../../../machines/contracts/fault.ts';
import { checkEnvironment } from '../../../machines/policy/environment.ts';
import { gatesBehind, whyGateWaits } from '../../../machines/policy/session/background.ts';
import { CALL, checkAgainst, checkRoot, definedVariables, flag, type CallOptions } from '../../options.ts';
import { isDisabled } from '../../session/checkout.ts';
import { readSettings } from '../../settings.ts';
import { SettingsFile } from './settings-file.ts';
import { wirerOf } from './wirers.ts';

export interface InitOptions extends CallOptions {
  root: string;
  /** `pi`, `claude`, `codex`, `gemini` or `cursor`. */
  host: string;
  remove?: boolean;
}

export interface Wiring {
  title: string;
  /** The host's settings, from the root. */
  file: string;
  change: 'added' | 'kept' | 'removed' | 'absent';
  /** What was run to test the wiring. */
  command?: string;
  gates: { name: string; inBackground: boolean; because?: string }[];
  notes: string[];
}

const OPTIONS = z.strictObject({ ...CALL, root: z.string('a folder'), host: z.string('a name'), remove: flag });

function gatesOf(root: string, env: NodeJS.ProcessEnv, isPi: boolean): Pick<Wiring, 'gates' | 'notes'> {
  const variables = definedVariables(env);
  const { gates, problems } = discoverGates(root, checkEnvironment(variables));
  const { user } = readSettings({}, variables);
  const off = user.backgroundProof
    ? user.resident || isPi
      ? undefined
      : 'the resident is off'
    : 'background proof is off';
  const behind = gatesBehind(
    gates,
    gates.filter(whyGateWaits).map(({ name }) => name),
  );
  return {
    gates: gates.map((gate) => {
      const because = off ?? whyGateWaits(gate);
      const condition = behind.has(gate.name) ? `only while ${gate.after.join(' and ')} need not run` : undefined;
      return { name: gate.name, inBackground: because === undefined, because: because ?? condition };
    }),
    notes: problems.map(({ message }) => message),
  };
}

export async function initHost(options: InitOptions): Promise<Wiring> {
  checkAgainst(OPTIONS, 'initHost', options);
  const { root, host, env = process.env, signal } = options;
  checkRoot(root);
  const wirer = wirerOf(host, root, env);
  const about = { title: wirer.title, file: wirer.file };
  const location = path.join(root, wirer.file);
  const state = await openStateFolder(root);
  using _state = { [Symbol.dispose]: () => state.close() };
  // Nothing in the file tells whether it was there before, with nothing in it.
  const madeMark = path.join(state.path, 'wired', digest(path.join(realpathSync.native(root), wirer.file)));
  const file = new SettingsFile(location, statOf(madeMark) !== undefined);
  wirer[options.remove ? 'remove' : 'add'](file);
  if (file.isChanged) file.save();
  if (options.remove) {
    rmSync(madeMark, { force: true });
    return { ...about, change: file.isChanged ? 'removed' : 'absent', gates: [], notes: [] };
  }

  const command = await wirer.test(new SettingsFile(file.path), signal).catch((error: unknown) => {
    if (file.isChanged) file.restore();
    throw new Error(`The wiring does not work, so ${wirer.file} is left as it was. ${messageOf(error)}`);
  });
  if (file.isOurs) writeLines(madeMark, [wirer.file]);
  const { gates, notes } = gatesOf(root, env, host === 'pi');
  const disabled = isDisabled(env) ? ['UES_DISABLE is set, and turns ues off in any host that inherits it.'] : [];
  const change = file.isChanged ? 'added' : 'kept';
  return { ...about, change, command, gates, notes: [...notes, ...disabled, ...wirer.notes(file)] };
}
