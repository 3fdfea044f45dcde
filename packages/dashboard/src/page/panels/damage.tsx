import type { VNode } from 'preact';
import type { DamagePlace, DamageView } from '../../messages.ts';
import { capitalize, formatCount, formatTime, plural } from '../format.ts';
import { Badge, type Tone } from '../widgets/badge.tsx';
import { Table } from '../widgets/table.tsx';

const LOOKS: Record<DamageView['replicas'][number]['repair'], { tone: Tone; text: string }> = {
  copying: { tone: 'busy', text: 'Repairing' },
  waiting: { tone: 'warn', text: 'Waiting' },
  'no-room': { tone: 'warn', text: 'No room' },
  lost: { tone: 'bad', text: 'Lost' },
};

/** Absent until there has been some. */
export function Damage({ damage }: { damage: DamageView }): VNode | null {
  const { replicaCount, replicas, repairs } = damage;
  if (replicas.length + repairs.length === 0) return null;
  return (
    <section class="card stack" aria-label="Damage and repairs">
      <h2>Damage and repairs</h2>
      <Table label="Damaged and repaired replicas" columns={['Partition', 'Replica', 'Offsets', 'State']}>
        {replicas.map((replica) => (
          <tr key={`${replica.partition} ${replica.brokerId}`}>
            <Place place={replica} />
            <td>
              <Badge tone={LOOKS[replica.repair].tone}>{LOOKS[replica.repair].text}</Badge>{' '}
              {capitalize(replica.explanation)}
            </td>
          </tr>
        ))}
        {repairs.map((repair) => (
          <tr key={`${repair.partition} ${repair.brokerId} ${repair.finishedAtMs}`}>
            <Place place={repair} />
            <td>
              {repair.givenUpOffsets ? (
                <Badge tone="warn">Gave up {repair.givenUpOffsets}</Badge>
              ) : (
                <Badge tone="good">Repaired</Badge>
              )}{' '}
              at {formatTime(repair.finishedAtMs)}
            </td>
          </tr>
        ))}
      </Table>
      {replicaCount > replicas.length && (
        <p class="empty">
          {formatCount(replicas.length)} of {plural(replicaCount, 'damaged replica')}.
        </p>
      )}
      {replicas.some(({ repair }) => repair === 'lost') && (
        <p class="empty">
          Reads of lost offsets fail. <code>odradek repair</code> says what it costs to give them up.
        </p>
      )}
    </section>
  );
}

function Place({ place }: { place: DamagePlace }): VNode {
  return (
    <>
      <th scope="row">{place.partition}</th>
      <td>Broker {place.brokerId}</td>
      <td>{place.offsets}</td>
    </>
  );
}
