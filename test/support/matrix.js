// `npm test` meets each behaviour at least once. `TEST_MATRIX=full` also repeats it: under every version, and from more seeds.

const { TEST_MATRIX = '' } = process.env;
if (!['', 'full'].includes(TEST_MATRIX)) throw new Error(`TEST_MATRIX must be "full" or unset, not "${TEST_MATRIX}".`);

export const IS_FULL = TEST_MATRIX === 'full';

/** What only the full matrix adds to a list, or to a table, of cases. */
export const inFull = (cases) => (IS_FULL ? cases : []);

/** How often to repeat a costly property. */
export const rounds = (few, inFullMatrix) => (IS_FULL ? inFullMatrix : few);
