import { ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { Server, Socket } from 'node:net';
import { before, nativeBinding, type Patchable } from './patch.ts';

/** Throws unless Node still has the undocumented parts that the recorder patches. A patch of a missing one does nothing. */
export function checkInternals(): void {
  const files = nativeBinding('fs');
  const needed: [owner: object, name: string][] = [
    [files, 'internalModuleStat'],
    [nativeBinding('spawn_sync'), 'spawn'],
    [ChildProcess.prototype, 'spawn'],
    [Server.prototype, '_listen2'],
    [Socket.prototype, '_writeGeneric'],
    [process, 'reallyExit'],
    [process, 'moduleLoadList'],
  ];
  for (const [owner, name] of needed) if (!(owner as Patchable)[name]) throw new Error(`this Node has no ${name}`);

  // Node hands out copies of some bindings, and a patched copy is never called.
  const { existsSync: original } = files;
  let isCalled = false;
  before(files, 'existsSync', () => (isCalled = true));
  existsSync(__filename);
  files.existsSync = original;
  if (!isCalled) throw new Error('this Node reads files out of its sight');
}
