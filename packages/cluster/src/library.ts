// The entry point of the `odradek` package.
import type { Cluster, ClusterOptions } from './api.ts';
import type { CheckOptions, CheckResult } from './check-api.ts';
import { createClusterHandle } from './handles.ts';
import { startBackend } from './local-backend.ts';
import { connectBackend } from './remote/remote-backend.ts';

export type * from './api.ts';
export type * from './check-api.ts';

/** Starts ZooKeeper and the brokers as child processes, and resolves once the cluster is usable. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  return createClusterHandle(await startBackend(options));
}

/** Controls a cluster that another process on this machine started, given its `address`. */
export async function connectCluster(address: string): Promise<Cluster> {
  return createClusterHandle(await connectBackend(address));
}

/** Runs an application beside a cluster of its own, strikes it with faults, and says whether it lost or repeated records. */
export async function check(options: CheckOptions): Promise<CheckResult> {
  return (await import('./check/check.ts')).runCheck(options);
}
