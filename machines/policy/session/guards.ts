// Paths here are absolute and POSIX, with links resolved.
import { baseName, folderOf, isWithin } from '../paths.ts';
import { isSecretFile } from '../secret-files.ts';
import { UNKNOWN, type Access } from './accesses.ts';
import { isTemplate } from './program-uses.ts';

export interface Bounds {
  /** The work tree, and the other folders that the user has given the agent. */
  workspace: string[];
  /** Paths that the user has named, which may be read. */
  named: string[];
  /** The folder that holds the state of `ues`. */
  state: string;
  home: string;
  scratch: string[];
}

/** One file that an access would reach. */
export interface Target {
  /** Before links are resolved. */
  written: string;
  real: string;
  exists: boolean;
  /** Whether it was reached from an absolute path outside the workspace. */
  isAnchored: boolean;
  /** Whether git tracks it. Unknown counts as no. */
  isTracked: boolean;
}

const STATE = /\/(?:\.git\/ues|\.ues)(?:\/|$)/;
const DEVICE = /^\/dev\/(?:null|zero|u?random|tty|std(?:in|out|err)|fd\/|shm\/)|\/nul$/i;
const LIBRARY = /\/(?:node_modules|site-packages|go\/pkg|vendor|(?:mini|ana)conda\d*|miniforge\d*)\//;
const SYSTEM_SECRET = /^(?:\/private)?\/etc\/(?:g?shadow|passwd|sudoers|master\.passwd)|^\/proc\/[^/]+\/environ$/;
/** Hosts keep their plans, memories and scratch files here. Their settings lie one level up. */
const HOST_FOLDER = /^\/(?:\.(?:claude|codex|gemini|cursor|pi\/agent)\/(?:[^/]+\/|[^/]+\.md$)|\.cache\/)/;
const FIXTURE = /(?:^|\/)(?:__)?(?:fixtures?|testdata)(?:__)?\//;
/** Python's virtual environments are often named `.env`. */
const VIRTUALENV = /\/\.env[^/]*\/(?=(?:bin|Scripts|lib(?:64)?|Lib|include)(?:\/|$)|pyvenv\.cfg$)/;
const CODE = /\.(?:[cm]?[jt]sx?|md|pub)$/;

/** Of the files that a pack leaves out, those that an agent has no everyday need of. */
function isSecret({ workspace }: Bounds, file: string, isTracked: boolean): boolean {
  if (SYSTEM_SECRET.test(file)) return true;
  const top = workspace.find((folder) => isWithin(file, folder)) ?? '';
  const own = file
    .slice(top.length)
    .replaceAll(/\/(?:\.git|\.ues)(?=\/|$)/g, '')
    .replace(VIRTUALENV, '/');
  if (!isSecretFile(own) || isTemplate(own) || CODE.test(own) || FIXTURE.test(own) || LIBRARY.test(`${own}/`))
    return false;
  // What is committed is no secret from those who work on the project. A committed `.env` or key often is, by mistake.
  return !isTracked || /^\.env|\.env$|^id_|secret|credential|\.(?:pem|key)$/i.test(baseName(own));
}

function isScratch({ scratch, workspace, home }: Bounds, file: string): boolean {
  return scratch.some((folder) => {
    if (!isWithin(file, folder)) return false;
    // A project that lies in the temporary folder does not make scratch of its surroundings.
    const area = `${folder}/${file.slice(folder.length + 1).split('/')[0]}`;
    return ![...workspace, home].some((own) => isWithin(own, area));
  });
}

/** Another project or a personal file. Libraries, tools and their settings are read in the course of any work. */
function isPrivate({ workspace, home, scratch }: Bounds, file: string): boolean {
  if (LIBRARY.test(file)) return false;
  if (isWithin(file, home)) return !file.startsWith(`${home}/.`);
  const parents = workspace.map(folderOf).filter((parent) => parent !== '/' && !parent.startsWith('/usr'));
  return /^\/(?:home|Users|root)\//.test(file) || [...parents, ...scratch].some((parent) => isWithin(file, parent));
}

/** Why the agent may not do this, in words for the agent. */
export function refusalOf(access: Access, target: Target, bounds: Bounds): string | undefined {
  const { kind, path } = access;
  if (kind === 'accept')
    return 'Test changes are for a person to accept. Restore the tests, or tell the user why they should go.';
  const { written, real, exists, isTracked, isAnchored } = target;
  const name = JSON.stringify(path.replaceAll(UNKNOWN, '…'));
  const writes = kind === 'write' || kind === 'seed';
  if (DEVICE.test(written)) return undefined;

  const isState = (file: string): boolean => STATE.test(file) || isWithin(file, bounds.state);
  const isForReading = /\/(?:logs|evidence|sessions)\/./.test(real) && kind === 'mention';
  if (kind !== 'read' && kind !== 'filter' && !isForReading && (isState(written) || isState(real)))
    return `${name} is the state of ues, which only ues writes. Receipts are earned by ues verify.`;

  const isNewCopy = kind === 'seed' && !exists;
  // Among a program's arguments, a word that names no file may be anything.
  const isMeant = exists || writes || kind === 'filter' || baseName(written).startsWith('.env');
  if (isMeant && !isNewCopy && [written, real].some((file) => isSecret(bounds, file, isTracked)))
    return `${name} may hold secrets, so it is neither read nor written for you. Use a template such as .env.example, or ask the user to make the change.`;

  if (kind === 'mention' || kind === 'filter' || written.includes(UNKNOWN) || isState(real)) return undefined;
  if (bounds.workspace.some((folder) => isWithin(real, folder))) return undefined;
  const [top = ''] = bounds.workspace;
  // Nobody means the temporary folder by climbing out of the project, or by a link in it.
  const escapes = isWithin(written, top) || !isAnchored;
  if (isScratch(bounds, real) && !escapes) return undefined;
  if (isWithin(real, bounds.home) && HOST_FOLDER.test(real.slice(bounds.home.length))) return undefined;
  if (!writes && (!isPrivate(bounds, real) || bounds.named.some((one) => isWithin(real, one)))) return undefined;
  const remedy = writes ? 'Use the temporary folder for scratch files' : 'Ask the user to name it in a prompt';
  return `${name} is outside the workspace, ${top}. ${remedy}; the user can add a folder with UES_EXTRA_FOLDERS.`;
}
