// Writes the library's types into dist/types. It is a part of `prepare`, because npm runs no `prepack` for a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';

const TSC = 'node_modules/typescript/bin/tsc';

process.chdir(import.meta.dirname);
rmSync('dist/types', { recursive: true, force: true });
// Pi installs no development dependency, and needs no types.
if (existsSync(TSC)) execFileSync(process.execPath, [TSC, '--project', 'tsconfig.types.json'], { stdio: 'inherit' });
