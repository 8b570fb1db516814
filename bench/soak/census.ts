// What this process holds, as the kernel tells it.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

export interface Census {
  threads: string[];
  handles: string[];
  processes: string[];
  /** Children that have exited, and that nobody has waited for. */
  zombies: string[];
}

export interface Process {
  pid: number;
  command: string;
  isChild: boolean;
  isMarked: boolean;
  isZombie: boolean;
}

const SETTLING = { looks: 50, pauseMs: 100 };

/** Whatever is listed may be gone by the time that it is read. */
function unlessGone<T>(read: () => T): T[] {
  try {
    return [read()];
  } catch {
    return [];
  }
}

/** Our children, and whatever has `home` in its environment, wherever it has strayed. */
export function processesOf(home: string): Process[] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) =>
      unlessGone(() => {
        const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'latin1');
        const status = read('status');
        return {
          pid: Number(pid),
          command: read('cmdline').replaceAll('\0', ' '),
          isChild: status.includes(`\nPPid:\t${process.pid}\n`),
          isZombie: status.includes('\nState:\tZ'),
          isMarked: unlessGone(() => read('environ')).some((text) => text.includes(`HOME=${home}\0`)),
        };
      }),
    )
    .filter(({ isChild, isMarked }) => isChild || isMarked);
}

export function takeCensus(home: string): Census {
  const all = processesOf(home);
  const named = ({ pid, command }: Process): string => `${pid} ${command.slice(0, 80)}`;
  return {
    threads: readdirSync('/proc/self/task'),
    handles: readdirSync('/proc/self/fd').flatMap((fd) => unlessGone(() => readlinkSync(`/proc/self/fd/${fd}`))),
    processes: all.filter(({ isZombie }) => !isZombie).map(named),
    zombies: all.filter(({ isZombie }) => isZombie).map(named),
  };
}

function surplus(before: Census, now: Census, kind: keyof Census): string[] {
  const more = now[kind].length - before[kind].length;
  const names = now[kind].filter((one) => !before[kind].includes(one));
  return more > 0 ? [`${more} more ${kind}: ${names.slice(0, 5).join(', ')}`] : [];
}

/** What is there now beyond `before`, and does not go by itself within a few seconds. */
export async function leaksSince(
  before: Census,
  home: string,
  kinds: (keyof Census)[] = ['threads', 'handles', 'processes', 'zombies'],
  looks = SETTLING.looks,
): Promise<string[]> {
  const now = takeCensus(home);
  const leaks = kinds.flatMap((kind) => surplus(before, now, kind));
  if (leaks.length === 0 || looks <= 1) return leaks;
  await setTimeout(SETTLING.pauseMs);
  return await leaksSince(before, home, kinds, looks - 1);
}
