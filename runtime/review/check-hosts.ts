import path from 'node:path';
import { readText } from '../../actors/shared/read-text.ts';
import { SettingsFile } from '../hosts/init/settings-file.ts';
import { HOSTS, wirerOf } from '../hosts/init/wirers.ts';
import { isDisabled } from '../session/checkout.ts';
import { ok, problem, warning, type Examination, type Finding } from './findings.ts';

/** A host goes on in silence where its hook cannot start. The commands are the repository's words, so none is run. */
export function checkHosts({ settings: { root }, env }: Examination): Finding[] {
  const findings = HOSTS.flatMap((host) => {
    const wirer = wirerOf(host, root, env);
    const location = path.join(root, wirer.file);
    // Settings that are none of our concern need not even parse.
    if (!/\bues\b|cli\.cjs|"packages"/.test(readText(location) ?? '')) return [];
    const faults = wirer.faults(new SettingsFile(location));
    if (faults?.length === 0) return ok(`${wirer.title} is wired in ${wirer.file}.`);
    return (
      faults?.map((fault) => problem(`${wirer.title} is not supervised in full, by ${wirer.file}: ${fault}`)) ?? []
    );
  });
  if (findings.length === 0) return [ok("No host is wired in this project's settings. ues init HOST wires one.")];
  return isDisabled(env) ? [...findings, warning('UES_DISABLE turns every host adapter off. Unset it.')] : findings;
}
