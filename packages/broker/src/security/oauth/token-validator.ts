import { userNameProblem } from '@odradek/metadata';
import { messageOf } from '@odradek/platform';
import type * as Jose from 'jose';
import { KeySet, type KeySetHost } from './key-set.ts';
import type { OAuthSettings } from './oauth-settings.ts';

export type Verdict =
  | { readonly user: string; readonly lifetimeMs: number }
  /** The status is RFC 7628's, for the client. The reason is for the log. */
  | {
      readonly status: 'invalid_token' | 'insufficient_scope';
      readonly scope?: string;
      readonly reason: string;
    };

/** Never rejects. */
export type TokenValidator = (token: string) => Promise<Verdict>;

/** Throws a UserError if the provider's keys cannot be read. */
export async function openTokenValidator(host: KeySetHost, settings: OAuthSettings): Promise<TokenValidator> {
  const { keySource, issuer, audiences, clockSkewMs } = settings;
  const jose = await import('jose');
  const keySet = keySource && (await KeySet.open(host, keySource));
  return async (token) => {
    const checks = (): Jose.JWTClaimVerificationOptions => ({
      issuer,
      audience: audiences,
      clockTolerance: clockSkewMs / 1000,
      currentDate: new Date(host.clock.nowMs()),
      requiredClaims: keySet ? ['exp', 'iat'] : ['exp'],
    });
    try {
      if (!keySet)
        return judge(jose.UnsecuredJWT.decode(token, checks()).payload, settings, host.clock.nowMs());
      // Either failure may mean that the provider has a new key.
      const claims =
        (await verify(jose, token, await keySet.current(), checks())) ??
        (await verify(jose, token, await keySet.refresh(), checks()));
      return claims
        ? judge(claims, settings, host.clock.nowMs())
        : invalid("none of the provider's keys has signed it");
    } catch (error) {
      return invalid(messageOf(error));
    }
  };
}

/** Undefined if none of the keys has signed it. Throws for any other fault. */
async function verify(
  jose: typeof Jose,
  token: string,
  keys: Jose.JWTVerifyGetKey,
  checks: Jose.JWTClaimVerificationOptions,
): Promise<Jose.JWTPayload | undefined> {
  const { JWKSMultipleMatchingKeys, JWKSNoMatchingKey, JWSSignatureVerificationFailed } = jose.errors;
  try {
    return (await jose.jwtVerify(token, keys, checks)).payload;
  } catch (error) {
    if (error instanceof JWKSNoMatchingKey || error instanceof JWSSignatureVerificationFailed)
      return undefined;
    if (!(error instanceof JWKSMultipleMatchingKeys)) throw error;
    for await (const key of error) {
      const claims = await verify(jose, token, () => key, checks);
      if (claims) return claims;
    }
    return undefined;
  }
}

function judge(claims: Jose.JWTPayload, settings: OAuthSettings, nowMs: number): Verdict {
  const { userClaim, scopeClaim, requiredScopes, clockSkewMs } = settings;
  const [name, scope] = [claims[userClaim], claims[scopeClaim]];
  const user = typeof name === 'string' ? name.trim() : '';
  if (userNameProblem(user)) return invalid(`its "${userClaim}" claim is not a user's name`);
  const scopes: unknown[] = typeof scope === 'string' ? [scope.trim()] : Array.isArray(scope) ? scope : [];
  if (!requiredScopes.every((required) => scopes.includes(required)))
    return {
      status: 'insufficient_scope',
      scope: requiredScopes.join(' '),
      reason: 'it lacks a required scope',
    };
  // A token that only the allowance for skew lets in lasts as long as that does.
  const leftMs = (claims.exp ?? 0) * 1000 - nowMs;
  const lifetimeMs = Math.min(Math.ceil(leftMs > 0 ? leftMs : leftMs + clockSkewMs), Number.MAX_SAFE_INTEGER);
  return lifetimeMs > 0 ? { user, lifetimeMs } : invalid('it has expired');
}

function invalid(reason: string): Verdict {
  return { status: 'invalid_token', reason };
}
