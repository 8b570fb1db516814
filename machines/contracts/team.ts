// What crosses between the machines of a team. Each of these is sealed with the team's key.
import * as z from 'zod/mini';
import { TEAM } from '../policy/team/limits.ts';
import { isPathInTree, isTravellingKey } from '../policy/team/travel.ts';
import { Receipt } from './receipt.ts';

/** These name files of ours. */
const Digest = z.string().check(z.regex(/^[\w-]{22}$/));
const Key = z.string().check(z.refine(isTravellingKey));
const TreePath = z.string().check(z.refine(isPathInTree));

export const TravellingInputs = z.record(Key, z.string());

/** One unit's receipt, or why that stayed where it was earned. */
export const Parcel = z.union([
  z.object({
    unit: z.string(),
    // A list of units holds commands to run, and so is never taken from outside.
    receipt: z.extend(z.omit(Receipt, { units: true }), { inputs: TravellingInputs, sets: z.array(Digest) }),
    // Its surroundings, which the receiver turns into inputs.
    depth: z.int().check(z.gte(0)),
    absentAtTop: z.array(Key),
    atHome: TravellingInputs,
  }),
  z.object({ unit: z.string(), withheld: z.string() }),
]);
export type Parcel = z.infer<typeof Parcel>;

/** Parcels of one gate, by its identity, with the sets of inputs that they share. */
export const Bundle = z.object({ gate: Digest, parcels: z.array(Parcel), sets: z.record(Digest, TravellingInputs) });
export type Bundle = z.infer<typeof Bundle>;

/** What a project's receipts were last published under, to tell those who find none why. */
export const Maker = z.object({ build: z.string(), node: z.string() });
export type Maker = z.infer<typeof Maker>;

export const TreeEntry = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('file'),
    path: TreePath,
    digest: Digest,
    size: z.number(),
    mode: z.int().check(z.gte(0), z.lte(0o777)),
  }),
  z.object({ kind: z.literal('link'), path: TreePath, target: z.string() }),
]);
export type TreeEntry = z.infer<typeof TreeEntry>;

/** What the jobs of one gate have in common. They run only while the asker keeps it on the server. */
export const Order = z.object({
  /** The root's place in the tree. */
  root: z.union([z.literal('.'), TreePath]),
  tree: z.array(TreeEntry).check(z.maxLength(TEAM.treeFiles)),
  gate: z.string(),
  variables: z.record(z.string(), z.nullable(z.string())),
});
export type Order = z.infer<typeof Order>;

export const Job = z.object({
  project: Digest,
  order: z.string(),
  units: z.array(z.string()).check(z.maxLength(TEAM.filesPerJob)),
  sentAtMs: z.number(),
});
export type Job = z.infer<typeof Job>;

/** It holds no output of a test: a failure counts only where the asker sees it. */
export const Answer = z.object({
  bundle: z.optional(Bundle),
  failed: z.array(z.string()),
  /** The inputs on which they failed, in the form of receipts. These prove nothing. */
  failures: z.optional(Bundle),
  /** What kept the worker from running the job. */
  problem: z.optional(z.string()),
});
export type Answer = z.infer<typeof Answer>;
