import { generateKeyPairSync, type KeyObject, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export const ISSUER = 'https://issuer.example';
export const AUDIENCE = 'kafka';

const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

export const unsignedToken = (claims: object) => `${encode({ alg: 'none' })}.${encode(claims)}.`;

/** It signs by itself, so that tokens do not come from the library that checks them. */
export class SigningKey {
  readonly jwk: object;
  readonly #header: object;
  readonly #privateKey: KeyObject;

  constructor(kid: string | undefined, alg: 'ES256' | 'RS256' = 'ES256') {
    const { privateKey, publicKey } =
      alg === 'ES256'
        ? generateKeyPairSync('ec', { namedCurve: 'P-256' })
        : generateKeyPairSync('rsa', { modulusLength: 2048 });
    this.jwk = { ...publicKey.export({ format: 'jwk' }), kid, alg, use: 'sig' };
    this.#header = { alg, kid };
    this.#privateKey = privateKey;
  }

  token(claims: object = {}, nowMs = Date.now()) {
    const iat = Math.floor(nowMs / 1000);
    const all = { iss: ISSUER, aud: AUDIENCE, sub: 'alice', iat, exp: iat + 3600, ...claims };
    const signed = `${encode(this.#header)}.${encode(all)}`;
    const signature = sign('sha256', Buffer.from(signed), {
      key: this.#privateKey,
      dsaEncoding: 'ieee-p1363',
    });
    return `${signed}.${signature.toString('base64url')}`;
  }
}

/** On loopback. It serves `keys`, and at /token gives any client a token with its client id as the subject. */
export async function startIdentityProvider(keys = [new SigningKey('first', 'RS256')]) {
  const server = createServer((request, response) => {
    const [sub] = atob(request.headers.authorization?.split(' ')[1] ?? '').split(':');
    const body =
      request.url === '/token'
        ? { access_token: keys[0].token({ sub }) }
        : { keys: keys.map(({ jwk }) => jwk) };
    response
      .writeHead(200, { 'content-type': 'application/json', connection: 'close' })
      .end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    keys,
    tokenUrl: `${origin}/token`,
    oauth: { jwksUrl: `${origin}/jwks`, issuer: ISSUER, audience: AUDIENCE },
    close: () => void server.close(),
  };
}
