// Writes docs/statecharts.md from the charts that the build has described.
import fs from 'node:fs';
import { DOCUMENT, statechartsPage } from './statecharts-page.js';

fs.writeFileSync(DOCUMENT, statechartsPage());
