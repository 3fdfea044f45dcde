import { once } from 'node:events';
import { startDashboard } from '@odradek/dashboard';
import { defaultAddresses } from '../admin/common/local-cluster.ts';

export interface DashboardFlags {
  readonly zookeeper?: string;
  readonly port: number;
  readonly allowLoad?: true;
  readonly inContainer?: true;
}

export async function runDashboard(flags: DashboardFlags): Promise<void> {
  const dashboard = await startDashboard({
    zookeeper: flags.zookeeper ?? (await defaultAddresses('--zookeeper')).zookeeper,
    port: flags.port,
    allowsLoad: flags.allowLoad,
    isInContainer: flags.inContainer,
  });
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  console.log(`Dashboard  ${dashboard.url}\nStop it with Ctrl+C.`);
  await stopped;
  await dashboard.close();
}
