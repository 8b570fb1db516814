// Run by the watchdog after the supervisor's process has died: `reaper MARK GROUP...`.
import { killGroup, killMarked } from './kill-tree.ts';

const [mark, ...groups] = process.argv.slice(2);
await Promise.all(groups.map((group) => killGroup(Number(group))));
if (mark) await killMarked(mark);
