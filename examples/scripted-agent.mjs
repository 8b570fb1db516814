// Stands in for a coding agent. It calls no model: it makes one wrong edit, and mends it when it is shown the failure.
import { readFileSync, writeFileSync } from 'node:fs';

const prompt = readFileSync(process.env.UES_PROMPT_FILE, 'utf8');
const file = /^- (\S+):/m.exec(prompt.slice(prompt.indexOf('## Files')))[1];
const isRetry = prompt.includes('## Current failure');
const limited = isRetry ? 'Math.min(percent, 100)' : 'Math.max(percent, 100)';

writeFileSync(file, readFileSync(file, 'utf8').replace(/\(1 - .* \/ 100\)/, `(1 - ${limited} / 100)`));
console.log(`[a scripted agent, not a model] wrote ${limited} in ${file}`);
