import type { HttpResponse, Metrics } from '@odradek/platform';

export interface BrokerStatus {
  readonly isReady: boolean;
  summarize(): object;
  describe(): object;
}

const text = (status: number, body: string): HttpResponse => ({
  status,
  contentType: 'text/plain',
  body: `${body}\n`,
});

const json = (value: object): HttpResponse => ({
  status: 200,
  contentType: 'application/json',
  body: `${JSON.stringify(value)}\n`,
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
      return broker ? json(broker.describe()) : text(503, 'starting');
    case '/state/summary':
      return broker ? json(broker.summarize()) : text(503, 'starting');
    default:
      return text(404, 'Try /metrics, /live, /ready or /state');
  }
}
