import { type ClusterOptions, createClusterHandle, type LocalBackend } from '@odradek/cluster';
import { type Dashboard, startDashboard } from '@odradek/dashboard';
import { UserError } from '@odradek/platform';
import { loadCommandConfig } from '../admin/common/local-cluster.ts';
import { DASHBOARD_PORT } from './port.ts';

/** Serves the dashboard of `up` until its cluster ends, and returns its URL. A taken port is no reason to fail. */
export async function serveBeside(backend: LocalBackend, options: ClusterOptions): Promise<string> {
  const cluster = createClusterHandle(backend);
  const config = await loadCommandConfig(cluster.security.configFiles?.admin);
  const httpToken = config?.httpToken ?? options.overrides?.['http.token']?.toString();
  const security = { ...config?.connection, httpToken };
  const start = (port: number): Promise<Dashboard> =>
    startDashboard({ operate: backend.call, zookeeper: cluster.zookeeper.connectString, security, port });
  const dashboard = await start(options.port ? DASHBOARD_PORT : 0).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    return start(0);
  });
  void backend.closed.then(() => dashboard.close());
  return dashboard.url;
}
