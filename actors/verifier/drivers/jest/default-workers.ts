import os from 'node:os';

/** The frames above a call that works out Jest's default. A percentage goes through another function. */
const ASKS_FOR_THE_DEFAULT = /^.*\n.*\n(?: +at getNumCpus .*\n)? +at getMaxWorkers /;

/**
 * Jest's default is one worker less than the cores, and its settings do not tell that from a limit of the project's. So
 * while it reads them, that one question is answered with a core more.
 */
export async function withEveryCore<T>(readConfigs: () => T): Promise<T> {
  const { availableParallelism } = os;
  os.availableParallelism = () => availableParallelism() + Number(ASKS_FOR_THE_DEFAULT.test(new Error().stack ?? ''));
  try {
    return await readConfigs();
  } finally {
    os.availableParallelism = availableParallelism;
  }
}
