import { ClassicGroup } from './classic/classic-group.ts';
import { GroupOffsets } from './offsets/group-offsets.ts';

/** A group id's members and its offsets. Neither knows the other, and either may be all that there is. */
export class Group {
  readonly id: string;
  readonly membership = new ClassicGroup();
  readonly offsets = new GroupOffsets();

  constructor(id: string) {
    this.id = id;
  }

  /** True when forgetting the group would lose nothing. */
  get isVacant(): boolean {
    return !this.membership.isStored && !this.membership.isInUse && this.offsets.isEmpty;
  }
}
