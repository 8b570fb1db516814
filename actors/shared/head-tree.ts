import { git } from './git.ts';

/** The id of HEAD's tree; null before the first commit. */
export async function treeOfHead(root: string): Promise<string | null> {
  const resolve = async (name: string): Promise<string> =>
    (await git(root, ['rev-parse', '--quiet', '--verify', name], { alsoAccept: 1 })).trim();
  const tree = await resolve('HEAD^{tree}');
  if (tree) return tree;
  // A damaged repository gives the same silence as a new one. This fails for a broken branch.
  await git(root, ['symbolic-ref', 'HEAD']);
  if (await resolve('HEAD')) throw new Error('git cannot read the commit that HEAD names. Run git fsck.');
  return null;
}
