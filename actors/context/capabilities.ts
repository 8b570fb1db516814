import path from 'node:path';
import * as z from 'zod/mini';
import type { Environment } from '../../machines/contracts/processes.ts';
import { listOf } from '../../machines/policy/wording.ts';
import { parseJson } from '../shared/parse-json.ts';
import { statOf } from '../shared/paths.ts';
import type { View } from './view.ts';

const PROGRAMS =
  'git rg node npm pnpm yarn bun deno python3 pytest uv go cargo java mvn gradle dotnet ruby php make cmake gcc docker psql redis-server chromium'.split(
    ' ',
  );
const NAMED_SCRIPTS = 12;
const Manifest = z.object({ scripts: z.record(z.string(), z.unknown()) });

/** What the agent can call on. Nothing is run to find out. */
export function capabilitiesOf(view: View, env: Environment): string[] {
  const folders = (env.PATH ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const endings = env.PATHEXT?.split(';') ?? [''];
  const programs = PROGRAMS.filter((name) =>
    folders.some((folder) => endings.some((ending) => statOf(path.join(folder, name + ending))?.isFile())),
  );
  const scripts = Object.keys(parseJson(Manifest, view.text('package.json') ?? '')?.scripts ?? {});
  return [
    ...(programs.length > 0 ? [`Programs: ${programs.join(', ')}`] : []),
    ...(scripts.length > 0 ? [`Scripts of package.json: ${listOf(scripts, NAMED_SCRIPTS)}`] : []),
  ];
}
