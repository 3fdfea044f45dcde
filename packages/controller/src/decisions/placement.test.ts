import { ErrorCode } from '@odradek/protocol';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { placeReplicas } from './placement.ts';

const brokersIn = (racks: (string | null)[]) => racks.map((rack, id) => ({ id, rack }));
const request = { firstPartition: 0, partitionCount: 1, replicationFactor: 3, start: 0, shift: 0 };

it('moves the followers further from their leader with each lap', () => {
  const placed = placeReplicas(brokersIn(Array(5).fill(null)), {
    ...request,
    partitionCount: 10,
  }) as number[][];
  expect(placed.map((replicas) => replicas.join('')).join(' ')).toBe(
    '012 123 234 340 401 023 134 240 301 412',
  );
});

it('spreads leaders evenly, and replicas over as many racks as there are', () => {
  const racks = fc.array(fc.constantFrom('a', 'b', 'c', 'd'), { minLength: 1, maxLength: 9 });
  fc.assert(
    fc.property(racks, fc.nat(8), fc.nat(20), fc.nat(20), (racks, extraReplicas, start, shift) => {
      const replicationFactor = 1 + (extraReplicas % racks.length);
      const partitionCount = 3 * racks.length;
      const placed = placeReplicas(brokersIn(racks), {
        ...request,
        partitionCount,
        replicationFactor,
        start,
        shift,
      }) as number[][];
      for (const replicas of placed) {
        expect([replicas.length, new Set(replicas).size]).toEqual([replicationFactor, replicationFactor]);
        expect(new Set(replicas.map((id) => racks[id])).size).toBe(
          Math.min(replicationFactor, new Set(racks).size),
        );
      }
      racks.forEach((_, id) => expect(placed.filter(([leader]) => leader === id)).toHaveLength(3));
    }),
  );
});

it('refuses partial rack information', () => {
  expect(placeReplicas(brokersIn(['a', null, 'b']), request)).toMatchObject({
    errorCode: ErrorCode.INVALID_REPLICATION_FACTOR,
  });
});
