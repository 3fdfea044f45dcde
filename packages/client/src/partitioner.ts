const SEED = 0x9747b28c;
const MULTIPLIER = 0x5bd1e995;

/** The partition that Kafka's Java producer chooses, so that a key has one home whoever writes it. */
export function partitionForKey(key: Buffer, partitionCount: number): number {
  return (murmur2(key) & 0x7fffffff) % partitionCount;
}

function murmur2(data: Buffer): number {
  const tailBytes = data.length % 4;
  const tailStart = data.length - tailBytes;
  let hash = SEED ^ data.length;
  for (let position = 0; position < tailStart; position += 4) {
    const word = Math.imul(data.readInt32LE(position), MULTIPLIER);
    hash = Math.imul(hash, MULTIPLIER) ^ Math.imul(word ^ (word >>> 24), MULTIPLIER);
  }
  if (tailBytes > 0) hash = Math.imul(hash ^ data.readUIntLE(tailStart, tailBytes), MULTIPLIER);
  hash = Math.imul(hash ^ (hash >>> 13), MULTIPLIER);
  return hash ^ (hash >>> 15);
}
