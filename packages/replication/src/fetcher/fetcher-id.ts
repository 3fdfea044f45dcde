const INT32_MIN = -(2 ** 31);

/** Kafka's hash of a partition, built on Java's String.hashCode, modulo the number of fetchers. */
export function fetcherIdOf(topic: string, partition: number, fetcherCount: number): number {
  let hash = 0;
  for (let index = 0; index < topic.length; index++)
    hash = (Math.imul(31, hash) + topic.charCodeAt(index)) | 0;
  const sum = (Math.imul(31, hash) + partition) | 0;
  return (sum === INT32_MIN ? 0 : Math.abs(sum)) % fetcherCount;
}
