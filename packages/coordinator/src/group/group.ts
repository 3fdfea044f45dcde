import { ErrorCode, KafkaError } from '@odradek/protocol';
import { ClassicGroup } from './classic/classic-group.ts';
import type { ConsumerGroup } from './consumer/consumer-group.ts';
import { GroupOffsets } from './offsets/group-offsets.ts';
import type { ShareGroup } from './share/share-group.ts';
import type { StreamsGroup } from './streams/streams-group.ts';

type AnyMembership = ClassicGroup | ConsumerGroup | ShareGroup | StreamsGroup;

/** A group id's members and its offsets. Neither knows the other, and either may be all that there is. */
export class Group {
  readonly id: string;
  /** Replay replaces it when the group changes its type. As in Kafka, a group of nothing but offsets is classic. */
  membership: AnyMembership = new ClassicGroup();
  readonly offsets = new GroupOffsets();

  constructor(id: string) {
    this.id = id;
  }

  /** True when forgetting the group would lose nothing. */
  get isVacant(): boolean {
    return !this.membership.isStored && !this.membership.isInUse && this.offsets.isEmpty;
  }
}

/** Throws GROUP_ID_NOT_FOUND, in Kafka's words, which its admin client looks for. */
export function requireType<Type extends AnyMembership['type']>(
  { id, membership, isVacant }: Group,
  type: Type,
): Extract<AnyMembership, { type: Type }> {
  if (!isVacant && membership.type === type) return membership as Extract<AnyMembership, { type: Type }>;
  const message = isVacant ? `Group ${id} not found.` : `Group ${id} is not a ${type} group.`;
  throw new KafkaError(ErrorCode.GROUP_ID_NOT_FOUND, message);
}
