import { dropMembers, type Leavers, removeMembers } from '../epochs/removal.ts';
import type { Context, Outcome } from '../transition.ts';
import type { ConsumerGroup } from './consumer-group.ts';
import { canDowngrade, downgrade } from './migration.ts';

/** If only classic members remain, so does a classic group. */
export function removeConsumers(
  group: ConsumerGroup,
  leavers: Leavers,
  context: Context,
): Outcome<undefined> {
  return removeMembers(group, leavers, context, (draft) => {
    const remaining = [...group.members.values()].filter(({ id }) => !leavers.has(id));
    if (canDowngrade(draft, remaining)) downgrade(draft, remaining, true);
    else dropMembers(draft, leavers);
  });
}
