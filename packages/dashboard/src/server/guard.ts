import type { IncomingHttpHeaders } from 'node:http';
import { isSameSecret } from '@odradek/protocol';

/** Any port, since a container's may be published under another. */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?$/i;

/**
 * Another site's page can point its own name at 127.0.0.1, but then the browser sends that name as the Host.
 * It can also dial our address, but then the browser sends the site as the Origin.
 */
export function mayRead({ host = '', origin }: IncomingHttpHeaders): boolean {
  return LOOPBACK_HOST.test(host) && (origin === undefined || origin === `http://${host}`);
}

/** Browsers let any page open a WebSocket to any address, so this one must say where it is from. */
export function mayConnect(headers: IncomingHttpHeaders): boolean {
  return headers.origin !== undefined && mayRead(headers);
}

/** It stays in the address, since a cookie would also go to whatever else listens on localhost. */
export function hasToken(url: string, token: string | undefined): boolean {
  return (
    token === undefined || isSameSecret(new URLSearchParams(url.split('?')[1]).get('token') ?? '', token)
  );
}

export function securityHeaders(host: string): Record<string, string> {
  return {
    'content-security-policy': [
      "default-src 'none'",
      "script-src 'self'",
      "style-src 'self'",
      "img-src 'self' data:",
      `connect-src 'self' ws://${host}`,
      "base-uri 'none'",
      "form-action 'none'",
      // Else a page could frame ours, and trick a click onto a button.
      "frame-ancestors 'none'",
    ].join('; '),
    'cross-origin-opener-policy': 'same-origin',
    'cross-origin-resource-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
  };
}
