import { randomUUID } from 'node:crypto';
import { readFileSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { statOf } from '../../shared/paths.ts';
import { startServerProcess } from '../../shared/server-process.ts';
import type { Dialect } from './dialect.ts';
import { speakLsp } from './lsp.ts';
import { changesBetween, type SourceScan } from './source-scan.ts';
import { speakTsserver } from './tsserver.ts';
import type { ServiceSpec, Session } from './warm-service.ts';

/** Each package manager rewrites one of these when it installs. */
const INSTALL_RECORDS = ['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml'];
const TSSERVER_FLAGS = ['--disableAutomaticTypingAcquisition', '--suppressDiagnosticEvents', '--canUseWatchEvents'];

export interface LanguageServer extends Session, Pick<Dialect, 'errorsIn' | 'placesOf'> {
  /** Brings the server up to date with the disk. Call it before asking. */
  catchUp(scan: SourceScan): Promise<void>;
}

function sessionOver(dialect: Dialect, modulesFolder: string): LanguageServer {
  const lastInstall = (): string =>
    INSTALL_RECORDS.map((name) => statOf(path.join(modulesFolder, name))?.ctimeMs).join();
  const install = lastInstall();
  let known: SourceScan | undefined;
  return {
    async checkHealth() {
      if (lastInstall() !== install) throw new Error('Packages were installed since the server started.');
      await dialect.ping();
    },
    async catchUp(scan) {
      const changes = changesBetween(known ?? scan, scan);
      known = scan;
      if (changes.length > 0) await dialect.tellChanges(changes);
    },
    errorsIn: (source) => dialect.errorsIn(source),
    placesOf: (relation, source, at) => dialect.placesOf(relation, source, at),
  };
}

function modulesFolderWithTypeScript(folder: string): string | undefined {
  const modulesFolder = path.join(folder, 'node_modules');
  if (statOf(path.join(modulesFolder, 'typescript/package.json'))) return modulesFolder;
  return path.dirname(folder) === folder ? undefined : modulesFolderWithTypeScript(path.dirname(folder));
}

/** The server of the TypeScript that a script in `cwd` would get, if there is one. */
export function findLanguageServer(root: string, cwd: string, node: string): ServiceSpec<LanguageServer> | undefined {
  const modulesFolder = modulesFolderWithTypeScript(cwd);
  if (!modulesFolder) return undefined;
  const home = realpathSync(path.join(modulesFolder, 'typescript'));
  const { version } = JSON.parse(readFileSync(path.join(home, 'package.json'), 'utf8')) as { version?: string };
  const isNative = Number.parseInt(version ?? '', 10) >= 7;
  const [script, flags, speak] = isNative
    ? ['bin/tsc', ['--lsp', '--stdio'], speakLsp]
    : ['lib/tsserver.js', TSSERVER_FLAGS, speakTsserver];
  if (!statOf(path.join(home, script))) return undefined;
  return {
    key: `${home}@${version}`,
    async start({ signal, processes, died, atEnd }) {
      const scope = randomUUID();
      atEnd(() => processes.endScope({ scope }));
      // With no PATH, a language server cannot run a package manager to fetch types.
      const launch = {
        id: randomUUID(),
        scope,
        argv: [node, path.join(home, script), ...flags],
        cwd: root,
        env: { PATH: '' },
      };
      const streams = await startServerProcess(processes, launch, signal);
      streams.output.on('close', died);
      return sessionOver(await speak(streams, root), modulesFolder);
    },
  };
}
