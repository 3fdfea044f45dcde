import type { HttpRequest, HttpResponse, MetricDefinition, Metrics } from '@odradek/platform';
import { isSameSecret } from '@odradek/protocol';

/** Their values are the broker's own words. Any other label may name a topic, a group or a client. */
const PUBLIC_LABELS = new Set([
  'clientId',
  'delayedOperation',
  'kind',
  'limit',
  'listener',
  'queue',
  'request',
  'result',
  'state',
]);

export interface HttpAccess {
  /** Whether the broker has TLS, SASL or ACLs, which this listener must not be a way around. */
  readonly isSecured: boolean;
  /** http.token */
  readonly token: string | undefined;
}

export interface BrokerStatus {
  readonly readiness: { findObstacle(): Promise<string | undefined> };
  /** Anyone may read it, so it names no topic, group or user. */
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

const UNAUTHORIZED = text(
  401,
  'This needs the header "Authorization: Bearer TOKEN", with the value of http.token on the broker',
);

const namesThings = ({ labelNames = [] }: MetricDefinition): boolean =>
  labelNames.some((name) => !PUBLIC_LABELS.has(name));

function maySeeNames({ isSecured, token }: HttpAccess, shown: string | undefined): boolean {
  return token === undefined ? !isSecured : shown !== undefined && isSameSecret(shown, token);
}

/** `broker` is undefined while the process starts. */
export async function respondToHttp(
  { path, token }: HttpRequest,
  access: HttpAccess,
  metrics: Metrics,
  broker: BrokerStatus | undefined,
): Promise<HttpResponse> {
  const isTrusted = maySeeNames(access, token);
  switch (path) {
    case '/live':
      return text(200, 'live');
    case '/ready': {
      const obstacle = broker ? await broker.readiness.findObstacle() : 'The broker is starting.';
      return obstacle === undefined ? text(200, 'ready') : text(503, `not ready\n${obstacle}`);
    }
    case '/metrics':
      // A scraper with the wrong token should fail, not lose series unnoticed.
      if (!isTrusted && token !== undefined) return UNAUTHORIZED;
      return {
        status: 200,
        contentType: 'text/plain; version=0.0.4; charset=utf-8',
        body: await metrics.render(isTrusted ? undefined : namesThings),
      };
    case '/state':
      if (!isTrusted) return UNAUTHORIZED;
      return broker ? json(broker.describe()) : text(503, 'starting');
    case '/state/summary':
      return broker ? json(broker.summarize()) : text(503, 'starting');
    default:
      return text(404, 'Try /metrics, /live, /ready or /state');
  }
}
