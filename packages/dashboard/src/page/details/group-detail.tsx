import type { ComponentChildren, VNode } from 'preact';
import type { GroupDetailView, GroupView, MemberView, Slice } from '../../query-messages.ts';
import { formatCount, plural, UNKNOWN } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { setUrlState, useUrlState } from '../live/use-url-state.ts';
import { Answer } from '../widgets/answer.tsx';
import { Badge } from '../widgets/badge.tsx';
import { Button } from '../widgets/button.tsx';
import { Covered } from '../widgets/covered.tsx';
import { Figure } from '../widgets/figure.tsx';
import { Table } from '../widgets/table.tsx';
import { formatLag, listExcerpt } from './format.ts';
import { SlicePager } from './slice-pager.tsx';
import { bindToUrl, useUrlIndex } from './url-fields.ts';

type Group = NonNullable<GroupDetailView['group']>;

/** Undefined goes back to the list. Kafka allows an empty id, so the id alone cannot say that one is open. */
export function openGroup(groupId: string | undefined): void {
  setUrlState({
    'group.id': groupId ?? '',
    'group.unnamed': groupId === '' ? 'yes' : '',
    'group.search': '',
    'group.member': '',
    'group.partition': '',
  });
  // The button that was pressed is about to go.
  document.getElementById('tab-Groups')?.focus();
}

export function useOpenGroup(): string | undefined {
  const [groupId] = useUrlState('group.id');
  const [unnamed] = useUrlState('group.unnamed');
  return groupId || unnamed ? groupId : undefined;
}

export const GroupName = ({ groupId }: { groupId: string }): VNode => <>{groupId || <i>empty name</i>}</>;

export function GroupState({ group: { state, awaitedCount } }: { group: GroupView }): VNode {
  return (
    <>
      {state} {awaitedCount > 0 && <Badge tone="busy">Awaits {plural(awaitedCount, 'member')}</Badge>}
    </>
  );
}

export function GroupDetail({ call, groupId }: { call: Call; groupId: string }): VNode {
  const [search] = useUrlState('group.search');
  const [firstMember, setFirstMember] = useUrlIndex('group.member');
  const [firstPartition, setFirstPartition] = useUrlIndex('group.partition');
  const polled = usePoll(call, 'group', { groupId, search: search.trim(), firstMember, firstPartition });
  return (
    <div class="stack group">
      <div class="row">
        <Button onPress={() => openGroup(undefined)}>All groups</Button>
        <h3 class="breakable grow">
          <GroupName groupId={groupId} />
        </h3>
        <input
          type="search"
          aria-label="Find a member or partition"
          placeholder="Find a member or partition"
          size={26}
          {...bindToUrl('group.search', search, 'group.member', 'group.partition')}
        />
      </div>
      <Answer polled={polled}>
        {({ coverage, group }) => (
          <Covered coverage={coverage} none={!group && 'There is no such group.'}>
            {group && (
              <>
                <Figures group={group} />
                <Listing noun="member" slice={group.members} onMove={setFirstMember}>
                  <Members members={group.members.items} />
                </Listing>
                <Listing
                  noun="partition"
                  order="most lag first"
                  slice={group.partitions}
                  onMove={setFirstPartition}
                >
                  <Positions group={group} />
                </Listing>
              </>
            )}
          </Covered>
        )}
      </Answer>
    </div>
  );
}

function Figures({ group }: { group: Group }): VNode {
  return (
    <dl class="figures">
      <Figure name="State">
        <GroupState group={group} />
      </Figure>
      <Figure name="Type">{group.type}</Figure>
      <Figure name="Coordinator">Broker {group.coordinatorId}</Figure>
      <Figure name="Assignor">{group.assignor || UNKNOWN}</Figure>
      <Figure name="Lag">{formatLag(group.lag)}</Figure>
    </dl>
  );
}

interface ListingProps {
  readonly noun: string;
  readonly order?: string;
  readonly slice: Slice<unknown>;
  readonly onMove: (first: number) => void;
  readonly children: ComponentChildren;
}

function Listing({ noun, order, slice, onMove, children }: ListingProps): VNode {
  return (
    <>
      <div class="row">
        <b>{plural(slice.total, noun)}</b>
        {order && slice.total > 1 && <span class="muted">{order}</span>}
        <SlicePager slice={slice} onMove={onMove} />
      </div>
      {slice.total > 0 && children}
    </>
  );
}

function Members({ members }: { members: readonly MemberView[] }): VNode {
  return (
    <Table label="Members" columns={['Member', 'Client', 'Host', 'Holds']}>
      {members.map(({ memberId, instanceId, clientId, host, holds, isAwaited }) => (
        <tr key={memberId}>
          <th scope="row">
            {memberId} {isAwaited && <Badge tone="busy">Awaited</Badge>}
            {instanceId !== null && <div class="muted">instance {instanceId}</div>}
          </th>
          <td class="breakable">{clientId ?? UNKNOWN}</td>
          <td>{host ?? UNKNOWN}</td>
          <td class="breakable">
            {holds?.total ? listExcerpt(holds, '; ') : <i class="muted">{holds ? 'nothing' : 'unknown'}</i>}
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Positions({ group: { offsetName, partitions } }: { group: Group }): VNode {
  return (
    <Table label="Offsets" columns={['Partition', offsetName, 'High watermark', 'Lag', 'Held by']}>
      {partitions.items.map(({ name, offset, endOffset, lag, holders }) => (
        <tr key={name}>
          <th scope="row">{name}</th>
          <td>{offset === null ? <i class="muted">none</i> : formatCount(offset)}</td>
          <td>{formatCount(endOffset)}</td>
          <td>{formatCount(lag)}</td>
          <td class="breakable">{listExcerpt(holders) || UNKNOWN}</td>
        </tr>
      ))}
    </Table>
  );
}
