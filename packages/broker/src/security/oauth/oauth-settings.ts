import { loadTlsStores, parseJaas, type Platform, type TlsStores, UserError } from '@odradek/platform';
import type { ListenerSettings } from '../listener-settings.ts';

const MECHANISM = 'OAUTHBEARER';

export interface KeySource {
  readonly url: URL;
  /** Whom to trust for an https URL. */
  readonly tls: TlsStores;
  readonly refreshMs: number;
  readonly backoffMs: number;
  readonly maxBackoffMs: number;
}

export interface OAuthSettings {
  /** Undefined if tokens are unsigned. */
  readonly keySource: KeySource | undefined;
  /** Each is checked only if it is set. */
  readonly issuer: string | undefined;
  readonly audiences: string[] | undefined;
  readonly requiredScopes: readonly string[];
  readonly userClaim: string;
  readonly scopeClaim: string;
  readonly clockSkewMs: number;
}

/** Throws a UserError. */
export function oauthSettings(
  disk: Pick<Platform['disk'], 'readFile'>,
  settings: ListenerSettings,
): OAuthSettings {
  const jaas = settings.own('oauthbearer.sasl.jaas.config');
  const options = jaas
    ? parseJaas(jaas, `${settings.prefix}oauthbearer.sasl.jaas.config`).options
    : undefined;
  const location = settings.get('sasl.oauthbearer.jwks.endpoint.url', MECHANISM);
  // Kafka falls back to unsigned tokens, with which anyone can be anyone.
  if (settings.get('sasl.oauthbearer.allow.unsigned.tokens', MECHANISM) === (location !== undefined)) {
    throw new UserError(
      'OAUTHBEARER needs either sasl.oauthbearer.jwks.endpoint.url or, for tests, sasl.oauthbearer.allow.unsigned.tokens=true',
    );
  }
  const audiences = settings.get('sasl.oauthbearer.expected.audience', MECHANISM);
  const claims = {
    issuer: settings.get('sasl.oauthbearer.expected.issuer', MECHANISM),
    audiences: audiences?.length ? audiences : undefined,
    userClaim: settings.get('sasl.oauthbearer.sub.claim.name', MECHANISM),
  };
  if (location === undefined) {
    // The options of Kafka's validator of unsigned tokens.
    const skewMs = options?.get('unsecuredValidatorAllowableClockSkewMs') ?? '0';
    if (!/^\d+$/.test(skewMs))
      throw new UserError('unsecuredValidatorAllowableClockSkewMs must be a whole number');
    return {
      ...claims,
      keySource: undefined,
      userClaim: options?.get('unsecuredValidatorPrincipalClaimName') ?? claims.userClaim,
      scopeClaim: options?.get('unsecuredValidatorScopeClaimName') ?? 'scope',
      requiredScopes: options?.get('unsecuredValidatorRequiredScope')?.match(/\S+/g) ?? [],
      clockSkewMs: Number(skewMs),
    };
  }

  // A provider signs tokens for other services too, and may share its keys among issuers.
  for (const [claim, expected] of [
    ['issuer', claims.issuer],
    ['audience', claims.audiences],
  ] as const) {
    const waiver = `sasl.oauthbearer.allow.unverified.${claim}` as const;
    if (expected === undefined && !settings.get(waiver, MECHANISM))
      throw new UserError(`OAUTHBEARER needs sasl.oauthbearer.expected.${claim}, or ${waiver}=true`);
  }
  const url = URL.canParse(location) ? new URL(location) : undefined;
  if (!url || !['http:', 'https:', 'file:'].includes(url.protocol))
    throw new UserError('sasl.oauthbearer.jwks.endpoint.url must be an http, https or file URL');
  return {
    ...claims,
    keySource: {
      url,
      tls: loadTlsStores(
        (key) => options?.get(key),
        (path) => disk.readFile(path),
      ),
      refreshMs: settings.get('sasl.oauthbearer.jwks.endpoint.refresh.ms', MECHANISM),
      backoffMs: settings.get('sasl.oauthbearer.jwks.endpoint.retry.backoff.ms', MECHANISM),
      maxBackoffMs: settings.get('sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms', MECHANISM),
    },
    scopeClaim: 'scope',
    requiredScopes: [],
    clockSkewMs: settings.get('sasl.oauthbearer.clock.skew.seconds', MECHANISM) * 1000,
  };
}
