import { type Codec, inflateParts } from './codec.ts';
import { inflateWithin, nodeZlib } from './node-zlib.ts';

export const gzip: Codec = {
  compress: (data) => nodeZlib().gzipSync(data),
  decompress: (data, maxBytes) =>
    inflateParts([data], maxBytes, (stream, roomBytes) =>
      inflateWithin(nodeZlib().gunzipSync, stream, roomBytes),
    ),
};
