import { nodeRandom } from '@odradek/platform';
import { LiveCluster, type LiveClusterOptions } from './live-cluster.ts';
import { findAccessProblem } from './observe/access-problem.ts';
import { serveWeb } from './server/web-server.ts';

const TOKEN_BYTES = 24;

export interface DashboardOptions extends LiveClusterOptions {
  /** 0 takes a free one. */
  readonly port: number;
  /** Listens on every interface, which a container must do for its port to be published. */
  readonly isInContainer?: boolean;
}

export interface Dashboard {
  /** With the token, if the page needs one. */
  readonly url: string;
  findAccessProblem(): Promise<string | undefined>;
  close(): Promise<void>;
}

/** Resolves once it watches the cluster. Given `operate`, of a cluster whose start it must not delay, it resolves once it listens. */
export async function startDashboard(options: DashboardOptions): Promise<Dashboard> {
  const live = new LiveCluster(options);
  const host = options.isInContainer ? '0.0.0.0' : '127.0.0.1';
  const { tls, sasl, httpToken } = options.security ?? {};
  // The page lends the dashboard's credentials to whoever opens it.
  const token = (tls ?? sasl ?? httpToken) ? nodeRandom.bytes(TOKEN_BYTES).toString('hex') : undefined;
  const server = await serveWeb({ host, port: options.port, token }, (socket) => live.addPage(socket));
  const close = (): Promise<void> => {
    server.close();
    return live.close();
  };
  const { zookeeper } = live.timeline;
  try {
    if (options.operate) setImmediate(() => void zookeeper.keepConnecting());
    else await zookeeper.connect().then(() => live.timeline.watching());
  } catch (error) {
    await close();
    throw error;
  }
  return {
    url: `http://127.0.0.1:${server.port}${token ? `/?token=${token}` : ''}`,
    findAccessProblem: () => findAccessProblem(zookeeper.membership.registrations, options.security ?? {}),
    close,
  };
}
