import type https from 'node:https';
import { text } from 'node:stream/consumers';
import { type Network, NetworkError } from '../network.ts';
import { load } from './lazy.ts';
import { nodeLookup } from './lookup.ts';
import { toNetworkError } from './tcp.ts';

/** Not `fetch`, which cannot be told whom to trust. */
export const getHttp: Network['getHttp'] = (url, { timeoutMs, maxBytes, tls }) =>
  new Promise((resolve, reject) => {
    const { get } = load(url.protocol === 'https:' ? 'node:https' : 'node:http') as typeof https;
    const fail = (error: Error): void => {
      reject(error instanceof NetworkError ? error : toNetworkError(error));
      request.destroy();
    };
    const request = get(url, { ...tls, agent: false, lookup: nodeLookup }, (response) => {
      let bytes = 0;
      text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), fail);
      response.on('data', ({ length }: Buffer) => {
        if ((bytes += length) > maxBytes)
          fail(new NetworkError('EMSGSIZE', `The answer is over ${maxBytes} bytes`));
      });
    });
    const timer = setTimeout(
      () => fail(new NetworkError('ETIMEDOUT', `No answer in ${timeoutMs} ms`)),
      timeoutMs,
    );
    request.on('error', fail).on('close', () => clearTimeout(timer));
  });
