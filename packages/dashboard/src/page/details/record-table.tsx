import { Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { QueryCalls, RecordsRequest, RecordView, TransactionOutcome } from '../../query-messages.ts';
import { formatCount } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { Answer } from '../widgets/answer.tsx';
import { Badge, type Tone } from '../widgets/badge.tsx';
import { Figure } from '../widgets/figure.tsx';
import { Table } from '../widgets/table.tsx';
import { Bytes } from './bytes.tsx';
import { formatTimestamp, TIME_ZONE } from './format.ts';

const OUTCOMES: Record<TransactionOutcome, { tone: Tone; text: string }> = {
  committed: { tone: 'good', text: 'Committed' },
  aborted: { tone: 'bad', text: 'Aborted' },
  open: { tone: 'busy', text: 'Open' },
  unstable: { tone: 'unknown', text: 'Not yet stable' },
};

interface RecordTableProps {
  readonly call: Call;
  readonly request: RecordsRequest;
  readonly records: readonly RecordView[];
  /** Newer records would push an open one out of the list. */
  readonly onOpen: () => void;
}

export function RecordTable({ call, request: { topic, isHex }, records, onOpen }: RecordTableProps): VNode {
  const [openId, setOpenId] = useState<string>();
  const hasOutcomes = records.some(({ outcome }) => outcome !== null);
  const hasHeaders = records.some(({ headerCount }) => headerCount > 0);
  const columns = [
    `Time (${TIME_ZONE})`,
    'Partition',
    'Offset',
    ...(hasOutcomes ? ['Transaction'] : []),
    'Key',
    'Value',
    ...(hasHeaders ? ['Headers'] : []),
    'Whole',
  ];
  return (
    <Table label="Records" columns={columns}>
      {records.map((record) => {
        const { partition, offset, outcome } = record;
        const id = `offset ${offset} of partition ${partition}`;
        const isOpen = id === openId;
        function toggle() {
          setOpenId(isOpen ? undefined : id);
          if (!isOpen) onOpen();
        }
        return (
          <Fragment key={id}>
            <tr class={outcome ?? undefined}>
              <td>{formatTimestamp(record.timestampMs)}</td>
              <td>{partition}</td>
              <td>{formatCount(offset)}</td>
              {hasOutcomes && (
                <td>{outcome && <Badge tone={OUTCOMES[outcome].tone}>{OUTCOMES[outcome].text}</Badge>}</td>
              )}
              <td class="content">
                <Bytes bytes={record.key} />
              </td>
              <td class="content wide">
                <Bytes bytes={record.value} />
              </td>
              {hasHeaders && (
                <td class="content headers">{record.headerCount > 0 && <Headers record={record} />}</td>
              )}
              <td>
                <button
                  type="button"
                  class="link nowrap"
                  aria-label={`Show ${id}`}
                  aria-expanded={isOpen}
                  onClick={toggle}
                >
                  {isOpen ? 'Hide' : 'Show'}
                </button>
              </td>
            </tr>
            {isOpen && (
              <tr class="whole-row">
                <td colSpan={columns.length}>
                  <Whole call={call} request={{ topic, partition, offset, isHex }} />
                </td>
              </tr>
            )}
          </Fragment>
        );
      })}
    </Table>
  );
}

interface HeadersProps {
  readonly record: Pick<RecordView, 'headers' | 'headerCount'>;
  readonly isWhole?: boolean;
}

function Headers({ record: { headers, headerCount }, isWhole }: HeadersProps): VNode {
  return (
    <ul>
      {headers.map(({ name, value }, index) => (
        <li key={index}>
          <Bytes bytes={name} />: <Bytes bytes={value} isWhole={isWhole} />
        </li>
      ))}
      {headerCount > headers.length && (
        <li class="muted">and {formatCount(headerCount - headers.length)} more</li>
      )}
    </ul>
  );
}

function Whole({ call, request }: { call: Call; request: QueryCalls['record']['request'] }): VNode {
  return (
    <Answer polled={usePoll(call, 'record', request, true)}>
      {(record) => (
        <dl class="whole">
          <Figure name="Timestamp">{record.timestampMs}</Figure>
          <Figure name="Key">
            <Bytes bytes={record.key} isWhole />
          </Figure>
          <Figure name="Value">
            <Bytes bytes={record.value} isWhole />
          </Figure>
          {record.headerCount > 0 && (
            <Figure name="Headers">
              <Headers record={record} isWhole />
            </Figure>
          )}
        </dl>
      )}
    </Answer>
  );
}
