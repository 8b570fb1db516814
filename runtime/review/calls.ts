// Loaded on first use, so that a plain verdict does not pay for them.
export { doctor } from './doctor.ts';
export { report } from './report.ts';
export { status } from './status.ts';
