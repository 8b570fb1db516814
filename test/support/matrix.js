// `npm test` reaches each feature at least once. `TEST_MATRIX=full` adds the costly cases, every version and more seeds.

const { TEST_MATRIX = '' } = process.env;
if (!['', 'full'].includes(TEST_MATRIX)) throw new Error(`TEST_MATRIX must be "full" or unset, not "${TEST_MATRIX}".`);

export const IS_FULL = TEST_MATRIX === 'full';

/** What only the full matrix adds to a list, or to a table, of cases. */
export const inFull = (cases) => (IS_FULL ? cases : []);

/** `fullOnly(test)(name, body)` adds a test to the full matrix alone. It takes any function that adds a test. */
export const fullOnly = (addTest) => (IS_FULL ? addTest : () => {});

/** How often to repeat a costly property. */
export const rounds = (few, inFullMatrix) => (IS_FULL ? inFullMatrix : few);
