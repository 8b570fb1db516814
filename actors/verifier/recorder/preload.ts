// What Node preloads. It starts the recorder from the code that V8 compiled for an earlier process of this run.
import { existsSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { Script } from 'node:vm';
import { RECORDER_VARIABLE, type RecorderSettings } from '../../../machines/contracts/recording.ts';
import { publish, readStart, readText } from './unmocked.ts';

/** The recorder's bundle, which the build wraps in such a function. */
type Bundle = (load: NodeJS.Require, file: string, folder: string, shareCompiled: () => void) => void;

const text = process.env[RECORDER_VARIABLE];
const settings = text === undefined ? undefined : (JSON.parse(text) as RecorderSettings);
const compiled = settings && `${dirname(settings.log)}${sep}recorder.compiled`;
const cachedData = compiled && existsSync(compiled) ? readStart(compiled) : undefined;
// Under this file's name, by which the recorder knows its own frames.
const script = new Script(readText(`${__dirname}${sep}recorder-bundle.cjs`), { filename: __filename, cachedData });
const compile = script.createCachedData.bind(script);
let isShared = cachedData !== undefined;

/** By now all that the recorder commonly uses has been compiled. */
function share(): void {
  if (isShared || !compiled) return;
  isShared = true;
  publish(compiled, compile());
}

delete require.cache[__filename];
(script.runInThisContext() as Bundle)(require, __filename, __dirname, share);
