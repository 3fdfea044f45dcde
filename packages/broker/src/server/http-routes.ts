import type { HttpResponse, Metrics } from '@odradek/platform';

export interface BrokerStatus {
  readonly isReady: boolean;
  describe(): object;
}

const text = (status: number, body: string): HttpResponse => ({
  status,
  contentType: 'text/plain',
  body: `${body}\n`,
});

/** `broker` is undefined while the process starts. */
export async function respondToHttp(
  path: string,
  metrics: Metrics,
  broker: BrokerStatus | undefined,
): Promise<HttpResponse> {
  switch (path) {
    case '/live':
      return text(200, 'live');
    case '/ready':
      return broker?.isReady ? text(200, 'ready') : text(503, 'not ready');
    case '/metrics':
      return {
        status: 200,
        contentType: 'text/plain; version=0.0.4; charset=utf-8',
        body: await metrics.render(),
      };
    case '/state':
      if (!broker) return text(503, 'starting');
      return { status: 200, contentType: 'application/json', body: `${JSON.stringify(broker.describe())}\n` };
    default:
      return text(404, 'Try /metrics, /live, /ready or /state');
  }
}
