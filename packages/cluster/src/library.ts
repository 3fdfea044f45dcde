// The entry point of the `odradek` package.
import type { Cluster, ClusterOptions } from './api.ts';
import { createClusterHandle } from './handles.ts';
import { startBackend } from './local-backend.ts';
import { connectBackend } from './remote/remote-backend.ts';

export type * from './api.ts';

/** Starts ZooKeeper and the brokers as child processes, and resolves once the cluster is usable. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  return createClusterHandle(await startBackend(options));
}

/** Controls a cluster that another process on this machine started, given its `address`. */
export async function connectCluster(address: string): Promise<Cluster> {
  return createClusterHandle(await connectBackend(address));
}
