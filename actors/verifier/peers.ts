import { governorService } from '../../machines/contracts/governor.ts';
import { observerService } from '../../machines/contracts/observer.ts';
import { processesService } from '../../machines/contracts/processes.ts';
import type { Client, Send } from '../../machines/contracts/service.ts';
import { workspaceService } from '../../machines/contracts/workspace.ts';
import type { Governor } from '../shared/lease.ts';
import { connect } from '../shared/messaging.ts';

export type Workspace = Client<typeof workspaceService>;

export interface Peers {
  workspace: Workspace;
  governor: Governor;
  observer: Client<typeof observerService>;
  processes: Client<typeof processesService>;
}

export function connectPeers(send: Send): Peers {
  return {
    workspace: connect(workspaceService, send),
    governor: connect(governorService, send),
    observer: connect(observerService, send),
    processes: connect(processesService, send),
  };
}

/** The same peers, with each `WRITER` lease taken within one that is held already. */
export function withinWriter(peers: Peers, within: string | undefined): Peers {
  const { governor } = peers;
  const acquire: Governor['acquire'] = (request, signal) =>
    governor.acquire(request.class === 'WRITER' ? { ...request, within } : request, signal);
  return { ...peers, governor: { ...governor, acquire } };
}
